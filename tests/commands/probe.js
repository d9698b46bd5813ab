// Added to a page by test_html.c. It uses the page, and leaves what it saw as the document's text.
addEventListener('load', () => {
    const section = title => [...document.querySelectorAll('section')].find(each => each.firstChild.textContent === title);
    const firstCell = () => section('kernels').querySelector('tbody td').textContent;
    const seen = [[...document.querySelectorAll('h2')].map(title => title.textContent).join(', '), firstCell()];

    const total = [...section('kernels').querySelectorAll('th')].find(title => title.textContent === 'total');
    total.click();
    total.click();
    seen.push(firstCell());

    section('timeline').querySelector('button').click();
    seen.push(`zoomed to ${section('timeline').querySelector('canvas').dataset.span}`);

    const canvases = [...document.querySelectorAll('canvas')];
    const isBlank = canvas => {
        canvas.redraw();
        canvas.dispatchEvent(new PointerEvent('pointermove', {clientX: 300}));
        return canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.every(byte => byte === 0);
    };
    seen.push(`${canvases.filter(isBlank).length} blank`, `${document.querySelectorAll('main img, main b').length} injected`,
              `${performance.getEntriesByType('resource').length} fetched`, getComputedStyle(document.body).backgroundColor);
    document.documentElement.replaceChildren(`\n${seen.join('\n')}\n`);
});
