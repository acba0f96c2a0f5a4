import assert from 'node:assert/strict';
import { htmlToText } from '../../../activities/text/html.js';

describe('htmlToText', () => {
  for (const [html, text] of [
    ['plain\n\ntext', 'plain\n\ntext'],
    ['<p>one</p>\n\n<p>two</p>\n', 'one\n\ntwo'],
    ['one<p>two<br>three', 'one\n\ntwo\nthree'],
    ['<ul><li>a</li><li>b</li></ul>c', 'a\nb\n\nc'],
    ['<td>a</td><td>b</td>', 'a\nb'],
    ['un<b>break</b>able', 'unbreakable'],
    ['<pre><code>  x &lt;vector&gt;\n  y</code></pre>', '  x <vector>\n  y'],
    ['&amp;lt; &#x27;&quot;&eacute;', `&lt; '"é`],
    ['a<!-- language: java --><img alt="x > y">b', 'a\nb'],
    ['1 < 2 && AT&T', '1 < 2 && AT&T'],
  ]) {
    it(`reads ${JSON.stringify(html)}`, () => assert.equal(htmlToText(html), text));
  }

  it('lets the caller show links', () => {
    const html = 'see<p><a href="x&#x2F;y">the <i>page</i></a> <a>now</a>';
    assert.equal(
      htmlToText(html, (text, address) => `${text} (${address})`),
      'see\n\nthe page (x/y) now',
    );
  });
});
