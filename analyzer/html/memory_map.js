// An arena's addresses against time. Each slice has a character for each band of addresses.

function memoryMap(section) {
    const bottom = 200, count = section.bands.length;
    const y = scale(0, count, bottom, 0);
    let x;
    const draw = (pen, width) => {
        x = scale(section.from, section.to, LEFT_MARGIN, width - 6);
        drawBottomAxis(pen, x, 'time', bottom);
        const free = colour('free'), live = colour('series-0');
        for (const [start, duration, cells] of section.slices) {
            const left = Math.round(x.place(start)), breadth = Math.round(x.place(start + duration)) - left;
            [...cells].forEach((cell, band) => {
                const top = Math.round(y.place(band + 1)), height = Math.round(y.place(band)) - top;
                for (const [shade, opacity] of cell === ' ' ? [] : [[free, 1], [live, cell / 9]]) {
                    pen.fillStyle = shade;
                    pen.globalAlpha = opacity;
                    pen.fillRect(left, top, breadth, height);
                }
            });
        }
        pen.globalAlpha = 1;
        pen.fillStyle = colour('quiet');
        label(pen, section.bands[0], x.start - 6, bottom - 6, 'right');
        label(pen, section.bands[count - 1], x.start - 6, 6, 'right');
    };
    const describe = (across, down) => {
        const time = x.value(across), band = Math.floor(y.value(down));
        const cell = section.slices.findLast(slice => slice[0] <= time)?.[2][band];
        const state = cell === ' ' ? 'not reserved' : cell === '0' ? 'free' : `up to ${Math.round(cell / 9 * 100)}% live`;
        return cell && `${format(time, 'time')}\n${section.bands[band]}: ${state}`;
    };
    return [
        drawing(section.title, bottom + AXIS_HEIGHT, draw, describe),
        legend([['live', 'series-0'], ['free', 'free']]),
    ];
}
