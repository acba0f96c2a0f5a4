import type { PlannedFile } from '../ingest/input.js';
import { UserError } from '../io/errors.js';
import type { Lake } from '../lake/lake.js';
import { readReceipt, receiptFolders } from '../lake/receipts.js';
import { filesOf } from '../lake/table.js';
import { revisionsTable } from './table.js';

type Input = Pick<PlannedFile, 'name' | 'layout'>;

const storedInputs = (lake: Lake): Input[] =>
  receiptFolders(lake, revisionsTable).flatMap(
    (id) => readReceipt<Input>(lake, revisionsTable, `${id}/input`) ?? [],
  );

const marksOf = (file: Input): string[] => file.layout.marks ?? [];

/** Ids repeat between wikis, so two under one name would lose revisions to each other. */
export function refuseOtherWikis(lake: Lake, files: Input[]): void {
  const dumps = files.filter((file) => marksOf(file).length > 0);
  const stored = dumps.length > 0 ? storedInputs(lake) : [];
  for (const wiki of new Set(dumps.map((file) => file.layout.collection))) {
    const isOfWiki = (file: Input): boolean => file.layout.collection === wiki;
    // Receipts outlive a table that was deleted.
    const hasRows = filesOf(lake, revisionsTable, wiki).length > 0;
    const known = new Set(hasRows ? stored.filter(isOfWiki).flatMap(marksOf) : []);
    for (const file of dumps.filter(isOfWiki)) {
      const marks = marksOf(file);
      if (known.size > 0 && !marks.some((mark) => known.has(mark))) {
        throw new UserError(
          `${file.name} is a dump of ${marks[0]}, and the wiki "${wiki}" is ${[...known][0]}. Their ids would collide.\n` +
            'Nothing was overwritten. Give each its own name with --wiki, or leave that flag out.',
        );
      }
      for (const mark of marks) known.add(mark);
    }
  }
}
