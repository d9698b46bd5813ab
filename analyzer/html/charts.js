// Lines, dots and bars.

const LEFT_MARGIN = 112;

function drawSeries(pen, series, x, y, asDots) {
    pen.beginPath();
    for (const [time, value] of series.pairs) {
        if (asDots || series.pairs.length === 1) {
            pen.fillRect(x.place(time) - 1.5, y.place(value) - 1.5, 3, 3);
        } else {
            pen.lineTo(x.place(time), y.place(value));
        }
    }
    pen.stroke();
}

function lineChart(section) {
    const height = 190, bottom = height - AXIS_HEIGHT, xType = section.x_type || 'time';
    const all = section.series.map(({name, points}, index) => ({
        name,
        shade: `series-${index}`,
        pairs: points.flatMap((time, at) => at % 2 ? [] : [[time, points[at + 1]]]).sort((a, b) => a[0] - b[0]),
    }));
    const pairs = all.flatMap(series => series.pairs);
    const times = [...pairs.map(pair => pair[0]), ...section.marks.map(mark => mark.time)];
    const values = [0, ...pairs.map(pair => pair[1])];
    const y = scale(Math.min(...values), 1.05 * Math.max(...values), bottom, 12);
    const markShade = mark => mark.is_failure ? 'alarm' : 'series-2';
    let x;
    const draw = (pen, width) => {
        x = scale(Math.min(...times), Math.max(...times), LEFT_MARGIN, width - 6);
        drawBottomAxis(pen, x, xType, bottom);
        for (const value of ticks(y, 32, section.type).values) {
            pen.fillStyle = colour('line');
            pen.fillRect(x.start, y.place(value), x.end - x.start, 1);
            pen.fillStyle = colour('quiet');
            label(pen, format(value, section.type), x.start - 6, y.place(value), 'right');
        }
        for (const series of all) {
            pen.strokeStyle = pen.fillStyle = colour(series.shade);
            pen.lineWidth = 1.5;
            drawSeries(pen, series, x, y, section.dots);
        }
        for (const mark of section.marks.toSorted((a, b) => a.is_failure - b.is_failure)) {
            pen.fillStyle = colour(markShade(mark));
            pen.fillRect(x.place(mark.time) - 1, 0, 2, mark.is_failure ? bottom : 9);
        }
    };
    const describe = pixel => {
        const time = x.value(pixel), distance = other => Math.abs(other - time);
        const nearest = series => series.pairs.reduce((a, b) => distance(b[0]) < distance(a[0]) ? b : a);
        return [
            format(time, xType),
            ...all.map(series => `${series.name}: ${format(nearest(series)[1], section.type)}`),
            ...section.marks.filter(mark => Math.abs(x.place(mark.time) - pixel) < 4).map(mark => mark.text),
        ].join('\n');
    };
    const kinds = new Map(section.marks.map(mark => [mark.is_failure ? 'failed request' : 'defrag cycle', markShade(mark)]));
    return pairs.length === 0 ? [] : [
        drawing(section.title, height, draw, describe),
        legend([...all.map(series => [series.name, series.shade]), ...kinds]),
    ];
}

function barChart(title, bars, type) {
    const pitch = 20, longest = Math.max(...bars.map(bar => Math.abs(bar.value))) || 1;
    const draw = (pen, width) => bars.forEach((bar, index) => {
        const start = Math.min(320, width / 3), middle = (index + 0.5) * pitch;
        const length = Math.abs(bar.value) / longest * (width - start - 80);
        pen.fillStyle = colour(`series-${bar.shade % 8}`);
        pen.fillRect(start, middle - 7, Math.max(length, 1), 14);
        pen.fillStyle = colour('text');
        label(pen, bar.name, start - 8, middle, 'right', start - 12);
        label(pen, format(bar.value, type), start + length + 6, middle, 'left');
    });
    return bars.length < 2 ? [] : [drawing(title, bars.length * pitch, draw, (_, y) => bars[Math.floor(y / pitch)]?.name)];
}

// The chart that a report declares, from its rows.
function declaredChart({title, chart, columns, rows}) {
    const place = name => columns.findIndex(column => column.name === name);
    const x = place(chart.x), group = place(chart.series), {type} = columns[place(chart.y[0])];
    const series = new Map(), bars = [];
    const isShared = new Set(rows.map(row => row[group])).size < 2;
    for (const row of rows) {
        for (const name of chart.y.filter(name => typeof row[place(name)] === 'number')) {
            const owner = isShared ? '' : `${typeof row[group] === 'number' ? chart.series + ' ' : ''}${row[group]}`;
            const key = [owner, chart.y.length > 1 ? name : ''].filter(Boolean).join(' ');
            if (!series.has(key)) {
                series.set(key, {name: key || name, points: [], shade: series.size});
            }
            if (typeof row[x] === 'number') {
                series.get(key).points.push(row[x], row[place(name)]);
            }
            const text = format(row[x], columns[x].type) + (key && ` (${key})`);
            bars.push({name: text, value: row[place(name)], shade: series.get(key).shade});
        }
    }
    return chart.kind === 'bar' ? barChart(title, bars.slice(0, 12), type) : lineChart({
        title,
        type,
        x_type: columns[x].type,
        dots: chart.kind === 'scatter',
        marks: [],
        series: [...series.values()].filter(each => each.points.length).slice(0, 8),
    });
}
