/** All that runs in the page: sorting, downloads, and opening the folded parts for print. */
export const SCRIPT = String.raw`
function save(button, extension, type, text) {
  const link = document.createElement('a');
  link.download = ['section[data-name]', 'figure'].map((at) => button.closest(at).dataset.name).join('-') + extension;
  link.href = URL.createObjectURL(new Blob([text], { type }));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

// Slide programs know no CSS variables, so the file gets the colours that are on screen.
function standalone(figure) {
  const style = getComputedStyle(figure);
  const svg = figure.querySelector('svg').cloneNode(true);
  const paper = svg.insertBefore(document.createElementNS(svg.namespaceURI, 'rect'), svg.firstChild);
  for (const [name, value] of [['width', '100%'], ['height', '100%'], ['fill', 'var(--paper)']]) paper.setAttribute(name, value);
  for (const element of [svg, ...svg.querySelectorAll('*')])
    for (const name of ['fill', 'stroke']) {
      const variable = /^var\((.*)\)$/.exec(element.getAttribute(name)?.replace('currentColor', 'var(--ink)'));
      if (variable) element.setAttribute(name, style.getPropertyValue(variable[1]).trim());
    }
  return new XMLSerializer().serializeToString(svg);
}

function sort(head) {
  const isNumber = head.classList.contains('number');
  const order = head.getAttribute('aria-sort');
  const sign = (order ? order === 'ascending' : isNumber) ? -1 : 1;
  for (const other of head.parentNode.cells) other.removeAttribute('aria-sort');
  head.setAttribute('aria-sort', sign > 0 ? 'ascending' : 'descending');
  const compare = (a, b) => (isNumber ? a.dataset.value - b.dataset.value : a.textContent.localeCompare(b.textContent, 'en'));
  const body = head.closest('table').tBodies[0];
  body.append(...[...body.rows].sort((a, b) => sign * compare(a.cells[head.cellIndex], b.cells[head.cellIndex])));
}

addEventListener('click', ({ target }) => {
  if (target.closest('th')) sort(target.closest('th'));
  else if (target.matches('[data-csv]')) save(target, '.csv', 'text/csv', target.dataset.csv);
  else if (target.matches('[data-svg]')) save(target, '.svg', 'image/svg+xml', standalone(target.closest('figure')));
});
addEventListener('beforeprint', () => document.querySelectorAll('details').forEach((part) => (part.open = true)));
`;
