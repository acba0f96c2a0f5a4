import type { Edges } from '../../lib/formats/records.js';
import type { Lake } from '../../lib/lake/lake.js';
import type { MergedTable } from '../../lib/lake/table.js';
import { lostUnits, type Redo } from '../../lib/lake/write/ledger.js';
import { readReceipt, writeReceipt } from '../../lib/lake/write/receipts.js';
import type { StagedUnit } from '../../lib/lake/write/staging.js';
import { shareThread } from '../../lib/util/basics.js';
import { isStream, type PlannedFile, type PlannedUnit } from './input.js';
import { formatOf } from './sizing.js';
import type { FileSource } from './source.js';

export interface FileReceipt extends StagedUnit {
  edges: Edges;
}

/** What the stitch settles has its own name, so that a late attempt at the guess cannot overwrite it. */
export const stemOf = (
  { file, index }: { file: { id: string }; index: number },
  isSettled: boolean,
): string => `${file.id}/${index}${isSettled ? '-settled' : ''}`;

/** The receipts of one source's units. */
export class Receipts {
  constructor(
    readonly lake: Lake,
    private readonly source: FileSource<never>,
    /** A unit is not done while a partition that it went into is still to be redone. */
    private readonly redo: Redo,
  ) {}

  tableOf(file: PlannedFile): MergedTable {
    return formatOf(this.source, file).table;
  }

  /** Each unit's receipt, if it has one whose rows are still staged or published. */
  async ofUnits(units: PlannedUnit[]): Promise<(FileReceipt | undefined)[]> {
    const found: FileReceipt[][] = [];
    for (const unit of units) {
      await shareThread(found.length);
      const read = (isSettled: boolean): FileReceipt | [] =>
        readReceipt<FileReceipt>(this.lake, this.tableOf(unit.file), stemOf(unit, isSettled)) ?? [];
      found.push([true, false].flatMap(read));
    }
    const lost = new Set<FileReceipt>();
    for (const table of new Set(units.map((unit) => this.tableOf(unit.file)))) {
      const receipts = found.filter((_, i) => this.tableOf(units[i]!.file) === table).flat();
      for (const receipt of await lostUnits(this.lake, table, receipts, this.redo)) lost.add(receipt);
    }
    return found.map((receipts) => receipts.find((receipt) => !lost.has(receipt)));
  }

  /** For each activity that is done, its receipts: one, or those of a whole stream. */
  async ofActivities(activities: PlannedUnit[]): Promise<(FileReceipt[] | undefined)[]> {
    const units = activities.map((activity) =>
      isStream(activity.file) ? this.unitsOfStream(activity.file) : [activity],
    );
    const receipts = await this.ofUnits(units.flat());
    let next = 0;
    return units.map(({ length }) => {
      const own = receipts.slice(next, (next += length));
      return length > 0 && own.every((receipt) => receipt !== undefined) ? own : undefined;
    });
  }

  /** Marks a stream as read to its end, where its checksum is. None of its rows is published before that. */
  markWhole(file: PlannedFile, units: number): Promise<void> {
    return writeReceipt(this.lake, this.tableOf(file), `${file.id}/whole`, { units });
  }

  private unitsOfStream(file: PlannedFile): PlannedUnit[] {
    const length =
      readReceipt<{ units: number }>(this.lake, this.tableOf(file), `${file.id}/whole`)?.units ?? 0;
    return Array.from({ length }, (_, index) => ({ file, index }));
  }
}
