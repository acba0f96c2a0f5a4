import assert from 'node:assert/strict';
import { spellingsOf } from '../../activities/wiki/wars/titles.js';
import { drive, rows, soEtl, useTemp } from '../support/drive.js';
import { write } from './ingest/support.js';

describe('text as people type it', () => {
  const temp = useTemp();

  it('loses the space after a separator only where the header has one too', async () => {
    for (const [header, title, name] of [
      ['Id, Title, OwnerDisplayName', 'A title', null],
      ['Id,Title,OwnerDisplayName', ' A title', ' '],
    ]) {
      const lake = temp.lake();
      const input = [write(temp.folder(), 'posts.csv', `${header}\n1, A title, \n`)];
      await drive(soEtl, lake, { input });
      const found = await rows(lake, 'SELECT title, owner_display_name AS name FROM so_posts');
      assert.deepEqual(found, [{ title, name }]);
    }
  });

  it('finds a title with straight quotes, after the one that was typed', () =>
    assert.deepEqual(spellingsOf('Barnard’s “Star”'), ['Barnard’s “Star”', `Barnard's "Star"`]));
});
