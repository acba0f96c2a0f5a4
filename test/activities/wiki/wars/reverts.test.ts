import assert from 'node:assert/strict';
import fc from 'fast-check';
import { rows, useTemp } from '../../../support/drive.js';
import { snap } from '../../ingest/support.js';
import { analyse, DAY, dump, lakeOf, script, tableOf } from './support.js';

/** The definitions, spelled out for one page's edits in order. */
function expectedOf(edits) {
  const reverts = edits.flatMap((edit, i) => {
    const to = edits.findLastIndex((earlier, j) => j < i && edit.text && earlier.text === edit.text);
    return to < 0 || i - to === 1 || i - to > 16
      ? []
      : [{ edit, to: edits[to], undone: edits.slice(to + 1, i) }];
  });
  const count = (a, b) => reverts.filter(({ edit, undone }) => edit.by === a && undone[0].by === b).length;
  const editsBy = (name) => edits.filter(({ by }) => by === name).length;
  const names = [...new Set(edits.map(({ by }) => by))].filter(Boolean);
  const pairs = names
    .flatMap((a) => names.filter((b) => a < b && count(a, b) && count(b, a)).map((b) => [a, b]))
    .map(([a, b]) => ({ a, b, weight: Math.min(editsBy(a), editsBy(b)), reverts: count(a, b) + count(b, a) }))
    .sort((x, y) => y.weight - x.weight || y.reverts - x.reverts);
  const sum = pairs.slice(1).reduce((total, pair) => total + pair.weight * pair.reverts, 0);
  return {
    reverts: reverts.map(({ edit, to, undone }) => [edit.id, to.id, ...undone.map(({ id }) => id)]),
    m: new Set(pairs.flatMap(({ a, b }) => [a, b])).size * sum,
  };
}

describe('wikiEditWars: reverts', () => {
  const temp = useTemp();
  const revertsIn = async (lake) =>
    (
      await rows(
        lake,
        'SELECT [rev_id, reverted_to_id] || reverted_ids AS ids FROM wiki_reverts ORDER BY page_id, timestamp, rev_id',
      )
    ).map(({ ids }) => ids);

  it('agrees with the definitions on any history, with hidden editors, hidden and empty texts, and ids out of order', async () => {
    const edit = fc.record({
      by: fc.constantFrom('A', 'B', 'C', 'D', 'ip:A', null),
      text: fc.constantFrom(...'xxxyyyzabcdefgh', '', null),
      at: fc.integer({ min: 0, max: 100 }),
    });
    let id = 0;
    const pages = fc
      .sample(fc.array(edit, { minLength: 1, maxLength: 120, size: 'max' }), { seed: 1, numRuns: 100 })
      .map((edits) => ({ edits: edits.map((each) => ({ ...each, id: ++id })) }));
    const lake = await lakeOf(temp, dump(...pages));
    const result = await analyse(lake);
    const expected = pages.map(({ edits }) => expectedOf(edits.toSorted((a, b) => a.at - b.at)));
    assert.deepEqual(
      await revertsIn(lake),
      expected.flatMap(({ reverts }) => reverts),
    );
    assert.deepEqual(
      await tableOf(lake, result, 'articles', 'm'),
      expected.map(({ m }) => ({ m })),
    );
    assert.equal(result.controversy.articles[0].m, Math.max(1, ...expected.map(({ m }) => m)));
    assert.equal(result.revertsEstimated, false);
  });

  it("counts each article's reverts by the day on which they were made", async () => {
    const edits = [...script('Ax B', 0), ...script('Ax A Ax', DAY), ...script('B', 2 * DAY)];
    edits.push({ by: 'TidyBot', text: 'x', at: 2 * DAY + 1 });
    const lake = await lakeOf(temp, dump({ edits }, { edits: script('A B', DAY) }));
    const counted = async (input) => {
      await analyse(lake, input);
      return (await rows(lake, 'FROM wiki_article_days ORDER BY page_id, day')).map((day) => day.reverts);
    };
    assert.deepEqual(await counted({}), [0, 2, 1, 0]);
    assert.deepEqual(await counted({ excludeBots: true }), [0, 2, 0, 0]);
  });

  it('undoes 15 revisions at most', async () => {
    const undoing = (count) => ({ edits: script(`Ax ${'B '.repeat(count)}Ax`) });
    const lake = await lakeOf(temp, dump(undoing(15), undoing(16)));
    await analyse(lake);
    assert.deepEqual(await rows(lake, 'SELECT page_id, len(reverted_ids) AS undone FROM wiki_reverts'), [
      { page_id: 1, undone: 15 },
    ]);
  });

  it("labels SNAP's reverts as estimates in every table, and never matches a text without words", async () => {
    const lake = await lakeOf(
      temp,
      [5, 6, 5, 0, 7, 0].map((TEXTDATA, i) => snap(1, i + 1, { TEXTDATA })).join(''),
    );
    const result = await analyse(lake, { minEdits: 1, quantile: 0.1 });
    assert.deepEqual(await revertsIn(lake), [[3, 1, 2]]);
    assert.ok(result.revertsEstimated && result.notes.some((note) => note.includes('estimates')));
    for (const name of 'reverts articles groups day_edits comparison controversy mutual_pairs who_reverted_whom three_revert_candidates'.split(
      ' ',
    ))
      assert.deepEqual(await tableOf(lake, result, name, 'count(*) FILTER (NOT reverts_estimated) AS n'), [
        { n: 0 },
      ]);
  });

  it('lists an editor who reverts others in four turns within 24 hours', async () => {
    const four = 'Ax B Ax C Ax D Ax E Ax';
    const lake = await lakeOf(
      temp,
      dump(
        { title: 'Over midnight', edits: script(four, DAY - 6) },
        { title: 'Three', edits: script('Ax B Ax C Ax D Ax') },
        { title: 'In exactly 24 hours', edits: script(four, 0, DAY / 6) },
        { title: 'Two in one turn', edits: script('Ax B Ax C Ax Dy E Ay Ax') },
        { title: 'Of their own', edits: script('Bx A Ax Bx A Ax Bx A Ax Bx A Ax') },
      ),
    );
    assert.deepEqual(
      await tableOf(lake, await analyse(lake), 'three_revert_candidates', 'title, day, reverter, reverts'),
      [{ title: 'Over midnight', day: '2020-01-02', reverter: 'A', reverts: 4 }],
    );
  });

  it("leaves out bots' edits by name or list, but still finds reverts to their versions", async () => {
    const edits = [
      { by: 'Cydebot', text: 'x' },
      { by: 'Botany' },
      { by: 'ClueBot NG', text: 'x' },
      { by: 'Quiet helper' },
      { by: null, text: 'x' },
    ];
    const lake = await lakeOf(temp, dump({ edits }));
    const botList = [{ title: 'User:quiet_helper' }];
    const counted = async (input) => (await analyse(lake, input)).population.rows;
    assert.deepEqual(
      [await counted({}), await counted({ botList }), await counted({ excludeBots: true })],
      [5, 4, 3],
    );
    assert.equal(await counted({ excludeBots: true, botList }), 2);
    assert.deepEqual(await revertsIn(lake), [[5, 3, 4]]);
  });
});
