// Ranges and GPU streams, which zoom and pan.

const ROW_HEIGHT = 16, MOST_ROWS = 4, LANE_MARGIN = 170;

// Puts each interval on the first row that is free, which also shows nesting.
function arrange(lane) {
    const items = [];
    for (let at = 0; at < lane.items.length; at += 3) {
        items.push({start: lane.items[at], end: lane.items[at] + lane.items[at + 1], name: lane.items[at + 2]});
    }
    const rows = [];
    for (const item of items.sort((a, b) => a.start - b.start || b.end - a.end)) {
        const row = rows.find(each => each.at(-1).end <= item.start);
        if (row || rows.length === MOST_ROWS) {
            (row || rows.at(-1)).push(item);
        } else {
            rows.push([item]);
        }
    }
    return rows;
}

function drawItems(pen, section, items, x, top) {
    const lightness = colour('item-lightness'), ink = colour('text');
    for (const {start, end, name} of items) {
        const left = Math.max(x.place(section.from + start), x.start);
        const width = Math.min(x.place(section.from + end), x.end) - left;
        if (width >= 0) {
            pen.fillStyle = `hsl(${name * 137.5 % 360} 55% ${lightness})`;
            pen.fillRect(left, top, Math.max(width - 0.5, 0.5), ROW_HEIGHT - 1);
        }
        if (width > 30) {
            pen.fillStyle = ink;
            label(pen, section.names[name], left + 3, top + ROW_HEIGHT / 2, 'left', width - 6);
        }
    }
}

function drawShortOnes(pen, section, dense, x, top) {
    pen.fillStyle = colour('series-7');
    for (let at = 0; at < dense.length; at += 2) {
        const left = Math.max(x.place(section.from + dense[at] * section.slice), x.start);
        const right = Math.min(x.place(section.from + (dense[at] + 1) * section.slice), x.end);
        pen.globalAlpha = 0.25 + 0.75 * dense[at + 1] / 100;
        pen.fillRect(left, top, Math.max(right - left, 0), 4);
    }
    pen.globalAlpha = 1;
}

function timeline(section) {
    let bottom = 0, from = section.from, to = section.to, x;
    const lanes = section.lanes.map(lane => {
        const rows = arrange(lane), top = bottom;
        bottom += Math.max(rows.length, 1) * ROW_HEIGHT + 8;
        return {...lane, rows, top};
    });
    const draw = (pen, width) => {
        x = scale(from, to, LANE_MARGIN, width - 6);
        drawBottomAxis(pen, x, 'time', bottom);
        for (const lane of lanes) {
            pen.fillStyle = colour('quiet');
            label(pen, lane.label, x.start - 6, lane.top + ROW_HEIGHT / 2, 'right', x.start - 8);
            lane.rows.forEach((items, row) => drawItems(pen, section, items, x, lane.top + row * ROW_HEIGHT));
            drawShortOnes(pen, section, lane.dense, x, lane.top + lane.rows.length * ROW_HEIGHT);
        }
    };
    const describe = (across, down) => {
        const lane = lanes.findLast(each => each.top <= down);
        const time = x.value(across) - section.from, slack = x.value(1) - x.value(0);
        const item = lane?.rows[Math.floor((down - lane.top) / ROW_HEIGHT)]?.findLast(
            each => each.start <= time + slack && time - slack <= each.end);
        return item && `${section.names[item.name]}\n${format(item.end - item.start, 'duration')} at ${format(section.from + item.start, 'time')}`;
    };
    const canvas = drawing(section.title, bottom + AXIS_HEIGHT, draw, describe);
    const show = (start, wanted) => {
        const span = Math.min(Math.max(wanted, 100), section.to - section.from);
        from = Math.min(Math.max(start, section.from), section.to - span);
        to = from + span;
        canvas.dataset.span = span;
        canvas.redraw();
    };
    const zoom = (factor, fixed = (from + to) / 2) => show(fixed - (fixed - from) * factor, (to - from) * factor);
    canvas.onwheel = event => {
        if (event.ctrlKey || event.metaKey) {
            event.preventDefault();
            zoom(2 ** (event.deltaY / 200), x.value(event.offsetX));
        }
    };
    canvas.ondblclick = event => zoom(1 / 4, x.value(event.offsetX));
    canvas.addEventListener('pointermove', event => event.buttons && show(x.value(x.start - event.movementX), to - from));
    const buttons = [['Zoom in', 1 / 2], ['Zoom out', 2], ['Whole trace', 1e30]].map(([text, factor]) => {
        const button = element('button', '', text);
        button.onclick = () => zoom(factor);
        return button;
    });
    const hints = [
        ' Drag to pan; double-click or Ctrl and the wheel to zoom.',
        section.limit < 0 ? '' : ` Grey strips stand for what took ${format(section.limit, 'duration')} or less.`,
        section.lanes_left_out ? ` ${section.lanes_left_out} less busy rows are left out.` : '',
    ];
    return [element('p', '', ...buttons.flatMap(button => [button, ' ']), ...hints), canvas];
}
