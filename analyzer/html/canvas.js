// What every drawing shares: its size, colours, axes and tooltip.

const AXIS_HEIGHT = 20;
const tip = element('div', 'tip');

function colour(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

// `draw(pen, width)` runs whenever the size or the theme changes. `describe(x, y)` gives a tooltip.
function drawing(label, height, draw, describe) {
    const canvas = element('canvas', '');
    canvas.setAttribute('role', 'img');
    canvas.setAttribute('aria-label', label);
    canvas.style.height = `${height}px`;
    canvas.redraw = () => {
        canvas.width = canvas.clientWidth * devicePixelRatio;
        canvas.height = height * devicePixelRatio;
        const pen = canvas.getContext('2d');
        pen.scale(devicePixelRatio, devicePixelRatio);
        pen.font = '11px system-ui, sans-serif';
        pen.textBaseline = 'middle';
        draw(pen, canvas.clientWidth);
    };
    canvas.onpointermove = event => {
        tip.textContent = describe(event.offsetX, event.offsetY) || '';
        document.body.append(tip);
        tip.hidden = !tip.textContent;
        tip.style.left = `${Math.max(Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20), 0)}px`;
        tip.style.top = `${event.clientY + 16}px`;
    };
    canvas.onpointerleave = () => tip.remove();
    new ResizeObserver(canvas.redraw).observe(canvas);
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', canvas.redraw);
    return canvas;
}

// Maps values to pixels, and back.
function scale(from, to, start, end) {
    const span = to - from || 1;
    const place = value => start + (value - from) / span * (end - start);
    const value = pixel => from + (pixel - start) / (end - start) * span;
    return {from, to: from + span, start, end, place, value};
}

function ticks(axis, spacing, type) {
    const wanted = (axis.to - axis.from) * spacing / Math.max(Math.abs(axis.end - axis.start), 1);
    const base = type === 'bytes' ? 2 : 10;
    const power = base ** Math.floor(Math.log(wanted) / Math.log(base));
    const step = power * [1, 2, 5, 10].find(factor => power * factor >= wanted);
    const first = Math.ceil(axis.from / step);
    const count = Math.min(Math.floor(axis.to / step) - first + 1, 50);
    return {step, values: Array.from({length: count}, (_, index) => (first + index) * step)};
}

function label(pen, text, x, y, align, room = Infinity) {
    pen.textAlign = align;
    for (let excess; text.length > 1 && (excess = pen.measureText(text).width / room) > 1;) {
        text = text.slice(0, Math.max(text.length / excess - 2, 0)) + '…';
    }
    pen.fillText(text, x, y);
}

function drawBottomAxis(pen, axis, type, bottom) {
    const {step, values} = ticks(axis, 110, type);
    const decimals = Math.min(Math.max(Math.ceil(9 - Math.log10(step) - 1e-9), 0), 9);
    for (const value of values) {
        pen.fillStyle = colour('line');
        pen.fillRect(axis.place(value), 0, 1, bottom + 3);
        pen.fillStyle = colour('quiet');
        const text = type === 'time' ? `${(value / 1e9).toFixed(decimals)} s` : format(value, type);
        label(pen, text, axis.place(value), bottom + 12, axis.place(value) > axis.end - 30 ? 'right' : 'center');
    }
}

function legend(entries) {
    return element('p', 'legend', ...entries.map(([name, shade]) => {
        const swatch = element('i', '');
        swatch.style.background = `var(--${shade})`;
        return element('span', '', swatch, name);
    }));
}
