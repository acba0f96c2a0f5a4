import fc from 'fast-check';

export const escaped = (text) =>
  text.replace(
    /[&<>"\r]/g,
    (c) => ({ '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', '\r': '&#13;' })[c],
  );

export const dump = (root, ...rows) =>
  `\uFEFF<?xml version="1.0" encoding="utf-8"?>\r\n<${root}>\r\n${rows.map((row) => `  <row ${row} />\r\n`).join('')}</${root}>`;

/** A synthetic revision. `parts` replaces or adds elements, by a name of the caller's choice. */
export const revision = (id, parts = {}) =>
  `<revision>\n${Object.values({
    id: `<id>${id}</id>`,
    timestamp: '<timestamp>2005-01-02T03:04:05Z</timestamp>',
    contributor: '<contributor><username>Editor</username><id>7</id></contributor>',
    text: '<text xml:space="preserve">abc</text>',
    ...parts,
  }).join('\n')}\n</revision>\n`;

export const pageStart = (id, title = `Page ${id}`) =>
  `<page>\n<title>${title}</title><ns>0</ns><id>${id}</id>\n`;

export const page = (id, ...revisions) => `${pageStart(id)}${revisions.join('')}</page>\n`;

const WIKI_START = '<mediawiki version="0.11"><siteinfo><dbname>testwiki</dbname></siteinfo>\n';

export const wiki = (...pages) => `${WIKI_START}${pages.join('')}</mediawiki>\n`;

const texts = fc
  .tuple(
    fc.array(fc.constantFrom('é', '😀', 'a b', '"', '&lt;', '<row Id="9" />', '</page>', '-->', '\r\n'), {
      maxLength: 6,
    }),
    fc.constantFrom(1, 1, 1, 1, 80),
  )
  .map(([parts, times]) => `.${parts.join('').repeat(times)}`);

/** What may stand between records, some of it holding `fake` ones. */
const asides = (fake) =>
  fc.constantFrom(
    '',
    '',
    '',
    '\r\n  ',
    `<!-- ${fake} -->`,
    `<!--> ${fake.repeat(20)}-->`,
    `<![CDATA[${fake}]]>`,
    '<?note a?>',
  );

/**
 * Texts with the rows, and the positions of the rejects, that they were built from. As in `documentOf`, damage never
 * neighbours damage. White space may be added at `padAt`.
 */
function documents(start, end, fake, render) {
  const item = fc.record({ text: texts, aside: asides(fake), form: fc.nat(2), damage: fc.nat(11) });
  return fc.array(item, { minLength: 1, maxLength: 30, size: 'max' }).map((items) => {
    const document = { text: start, padAt: start.length, rows: [], rejects: [] };
    for (const [i, item] of items.entries()) {
      const { before = '', row, whole, damaged } = render(item, i + 1, document.rows.at(-1));
      const record = i % 2 === 1 && damaged[item.damage];
      document.text += item.aside + before;
      if (record) document.rejects.push(Buffer.byteLength(document.text));
      else document.rows.push(row);
      document.text += record || whole;
    }
    return { ...document, text: document.text + items[0].aside + end + items.at(-1).aside };
  });
}

export const POSTS_DOCUMENTS = documents(
  '\uFEFF<?xml version="1.0"?>\n<!-- <users> -->\n<posts>',
  '</posts>',
  '\n<row Id="9" Body="fake" />\n',
  ({ text, form }, i) => {
    const id = i * 60_000;
    const body = escaped(text).replaceAll('\n', '&#xA;');
    const whole = [
      `<row Id="${id}" Body="${body}" />\n`,
      `<row\r\n\tBody = '${body}'\r\n\tId='${id}'/>`,
      `<row Id="${id}" Unknown="a > b" Body="${body}"></row>`,
    ][form];
    return {
      row: { id, text },
      whole,
      damaged: [
        `<row Id="${id}" Body="${body}\n`,
        `<row Id="${id}" Score="many" />\n`,
        `<row Body="${body}" />\n`,
        `<rOw Id="${id}" />\n`,
        `<row Id="${id}" Score="1" Id="9" Body="${body}" />\n`,
      ],
    };
  },
);

export const WIKI_DOCUMENTS = documents(
  WIKI_START,
  '</page></mediawiki>',
  `</page>${page(9, revision(99))}`,
  ({ text, form, damage }, id, last) => {
    // Pages begin only at whole revisions, and seldom, so that they span units.
    const begins = !last || (id % 2 === 1 && damage < 3);
    const pageId = begins ? id * 700 : last.page;
    const whole = revision(id, {
      comment: `<comment>${escaped(text)}</comment>`,
      text: [
        `<text>${escaped(text)}</text>`,
        `<text><![CDATA[${page(9, revision(99)).repeat(5)}]]></text>`,
        '<!-- </revision><revision> --><text deleted="deleted" />',
      ][form],
    });
    return {
      before: begins ? `${last ? '</page>' : ''}${pageStart(pageId)}` : '',
      row: { id, text, page: pageId, title: `Page ${pageId}` },
      whole,
      damaged: [
        whole.replace(/<\/revision>\n$/, ''),
        whole.replace('01-02', '02-30'),
        whole.replace('</comment>', '</remark>'),
        whole.replace('<revision>\n', ''),
        whole.replace('<revision>', '<revisiom>'),
      ],
    };
  },
);
