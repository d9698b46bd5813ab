'use strict';
// Elements and figures. A trace's text only ever becomes a text node.

function element(tag, className, ...children) {
    const made = document.createElement(tag);
    made.className = className;
    made.append(...children);
    return made;
}

function scaled(number, step, prefixes, unit) {
    let place = 0;
    for (; Math.abs(number) >= step - 0.5 && place + 1 < prefixes.length; place++) {
        number /= step;
    }
    const digits = Math.abs(number) >= 100 ? Math.round(number) : Number(number.toPrecision(3));
    return `${digits} ${prefixes[place]}${unit}`.trim();
}

// `type` may be followed by a space and a unit. False is null.
function format(value, type) {
    if (typeof value !== 'number') {
        return value === false ? '–' : String(value);
    }
    const [kind, unit = ''] = type.split(' ');
    const decimal = ['', 'k', 'M', 'G', 'T', 'P'];
    switch (kind) {
    case 'duration':
        return scaled(value, 1000, ['n', 'µ', 'm', ''], 's');
    case 'time':
        return `${(value / 1e9).toFixed(6)} s`;
    case 'bytes':
        return scaled(value, 1024, ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi'], 'B');
    case 'ratio':
        return `${(100 * value).toFixed(1)}%`;
    case 'rate':
        return scaled(value, 1000, decimal, unit) + '/s';
    case 'number':
        return scaled(value, 1000, decimal, unit);
    default:
        return String(value);
    }
}
