// Tables, and the page as a whole.

function cell(value, type, className = '') {
    const made = element('td', className, format(value, type));
    made.title = value === false ? '' : value;
    return made;
}

// Largest first; null is always last.
function compare(left, right, sign) {
    if (left === false || right === false) {
        return (left === false) - (right === false);
    }
    return sign * (typeof left === 'number' && typeof right === 'number' ? right - left : String(left).localeCompare(right));
}

function table(section) {
    const place = name => section.columns.findIndex(column => column.name === name);
    const columns = section.columns.map((column, at) => {
        const isEmpty = section.rows.every(row => row[at] === false);
        const isFigure = section.rows.some(row => typeof row[at] === 'number');
        return {...column, at, className: `${isFigure ? 'figure' : ''} ${column.detail || isEmpty ? 'detail' : ''}`};
    });
    const plain = columns.filter(column => !column.prose), body = element('tbody', '');
    const fill = rows => body.replaceChildren(...rows.flatMap(row => [
        element('tr', '', ...plain.map(({at, type, typed_by, className}) =>
            cell(row[at], row[place(typed_by)] || type, className))),
        ...columns.filter(column => column.prose && row[column.at]).map(({at}) => {
            const prose = element('td', 'prose', row[at]);
            prose.colSpan = plain.length;
            return element('tr', '', prose);
        }),
    ]));
    const titles = plain.map(column => {
        const title = element('th', column.className, element('button', '', column.name));
        title.title = column.help || '';
        title.onclick = () => {
            const [first, second] = column.className.includes('figure') ? ['descending', 'ascending'] : ['ascending', 'descending'];
            const sign = title.ariaSort === first ? -1 : 1;
            titles.forEach(other => other.ariaSort = null);
            title.ariaSort = sign > 0 ? first : second;
            fill(section.rows.toSorted((a, b) => compare(a[column.at], b[column.at], sign)));
        };
        return title;
    });
    fill(section.rows);
    const made = element('table', '', element('thead', '', element('tr', '', ...titles)), body);
    const box = element('input', '');
    box.type = 'checkbox';
    box.onchange = () => made.classList.toggle('full', box.checked);
    const shown = section.rows.length < section.count ? `The first ${section.rows.length} of ${section.count} rows. ` : '';
    return [
        ...section.chart ? declaredChart(section) : [],
        element('div', 'scroll', made),
        element('p', '', shown, ...made.querySelector('.detail') ? [element('label', '', box, ' all columns')] : []),
    ];
}

function summary(section) {
    const groups = [...new Set(section.rows.map(row => row[0]))].map(title => {
        const own = section.rows.filter(row => row[0] === title), figures = [...new Set(own.map(row => row[2]))];
        const titles = figures.map(figure => element('th', 'figure', figure.replaceAll('_', ' ')));
        const lines = [element('tr', '', element('th', '', title), ...titles)];
        for (const [, name, figure, value, type] of own) {
            if (figure === figures[0]) {
                lines.push(element('tr', '', cell(name, 'text')));
            }
            lines.at(-1).append(cell(value, type, 'figure'));
        }
        return element('div', 'scroll', element('table', '', ...lines));
    });
    return [element('div', 'groups', ...groups)];
}

addEventListener('DOMContentLoaded', () => {
    const warnings = section => [element('ul', '', ...section.texts.map(text => element('li', '', text)))];
    const makers = {table, summary, timeline, warnings, lines: lineChart, map: memoryMap};
    const main = document.querySelector('main'), linked = new Set();
    document.querySelectorAll('script[type="application/json"]').forEach((script, index) => {
        const section = JSON.parse(script.textContent), topic = section.title.split(':')[0];
        const made = element('section', section.kind, element('h2', '', section.title),
                             ...section.about ? [element('p', '', section.about)] : [],
                             ...makers[section.kind](section),
                             ...(section.notes || []).map(note => element('p', '', note)));
        made.id = `section-${index}`;
        main[section.kind === 'warnings' ? 'prepend' : 'append'](made);
        if (!linked.has(topic) && section.kind !== 'warnings') {
            const link = element('a', '', topic);
            link.href = `#${made.id}`;
            document.querySelector('nav').append(link);
            linked.add(topic);
        }
    });
});
