import { existsSync } from 'node:fs';
import { remove } from '../../lib/lake/files.js';
import type { MergedTable } from '../../lib/lake/table.js';
import { partitionsOf } from '../../lib/lake/write/ledger.js';
import { isWorthPublishing, publish } from '../../lib/lake/write/publish.js';
import { receiptPath, writeReceipt } from '../../lib/lake/write/receipts.js';
import { bytesOf, stagedRows } from '../../lib/lake/write/staging.js';
import { InputChanged, RetryableError, UserError } from '../../lib/util/errors.js';
import type { StepContext } from '../stage.js';
import { isStream } from './input.js';
import { activitiesOf, askedFiles, type FilePlan } from './plan.js';
import { Receipts, type FileReceipt } from './receipts.js';
import { refuseReversedDates } from './reversed-dates.js';
import { saveSizes, tablesOf } from './sizing.js';
import type { FileSource, StagedInput } from './source.js';
import { stitch, UNSTITCHED, type Confirmed, type Stitched } from './stitch.js';
import { readStream } from './stream.js';
import type { ReadJob } from './unit.js';

/** Stitches a plan's finished units and publishes them, a round at a time. */
export class Rounds {
  private readonly receipts: Receipts;

  constructor(
    private readonly context: StepContext<ReadJob>,
    private readonly source: FileSource<never>,
    private readonly plan: FilePlan,
  ) {
    this.receipts = new Receipts(context.lake, source, plan.redo);
  }

  /** Publishes the activities from `from` up to `upTo`, unless that is less than `leastBytes` or than it would rewrite. */
  async publish(from: Stitched, upTo: number, leastBytes?: number): Promise<Stitched | undefined> {
    const { lake } = this.context;
    const { confirmed, stitched } = await this.stitch(from, upTo);
    const byTable = new Map<MergedTable, Confirmed[]>(tablesOf(this.source).map((table) => [table, []]));
    for (const unit of confirmed) byTable.get(unit.table)!.push(unit);
    if (
      leastBytes !== undefined &&
      ![...byTable].some(([table, units]) => isWorthPublishing(lake, table, units, leastBytes))
    )
      return undefined;

    // A partition's ledger vouches for all earlier units too, so none of those may have been deleted meanwhile.
    const earlier = await this.receipts.ofActivities(activitiesOf(this.plan, 0, from.next));
    if (earlier.includes(undefined)) throw new InputChanged(lake.path(this.source.table.name));
    try {
      if (this.plan.isHeld) await this.source.checkStaged?.(lake, this.stagedInputs(confirmed));
      for (const [table, units] of byTable) await this.publishTable(table, units);
    } catch (error) {
      if (error instanceof UserError) await this.markRefused();
      throw error;
    }
    return stitched;
  }

  private publishTable(table: MergedTable, units: Confirmed[]): Promise<void> {
    const { lake, signal } = this.context;
    const { redo } = this.plan;
    return publish(lake, table, units, signal, {
      redo,
      check: (sql, meeting) => refuseReversedDates(lake, sql, table, meeting),
      // From here on, `verify` must not take the rows that a retired input lacks for damage.
      async beforeMerging() {
        for (const id of redo.retired) await remove(receiptPath(lake, table, `${id}/loaded`));
      },
    });
  }

  /** The user is asked to give such a file another site or wiki, and that load then clears this one away. */
  private async markRefused(): Promise<void> {
    for (const file of askedFiles(this.plan))
      await writeReceipt(this.context.lake, this.receipts.tableOf(file), `${file.id}/input`, {
        ...file,
        isRefused: true,
      });
  }

  private stagedInputs(confirmed: Confirmed[]): StagedInput[] {
    const inputs = new Map<string, StagedInput>(
      this.plan.files.map((file) => [file.id, { table: this.receipts.tableOf(file), file, staged: [] }]),
    );
    for (const { input, table, stem } of confirmed) {
      const path = stagedRows(this.context.lake, table, stem);
      if (existsSync(path)) inputs.get(input)!.staged.push(path);
    }
    return [...inputs.values()];
  }

  /**
   * Where a round up to `upTo` had better end. A partition that the last units are still filling would only be
   * written again, so those wait, unless they have staged `mostBytes`.
   */
  async lastWorthwhile(from: number, upTo: number, mostBytes: number): Promise<number> {
    const activities = activitiesOf(this.plan, from, upTo);
    const found = await this.receipts.ofActivities(activities);
    const filling = new Set(partitionsOf(found.at(-1) ?? []));
    let bytes = 0;
    for (let i = activities.length - 1; i >= 0; i--) {
      const units = found[i] ?? [];
      if (partitionsOf(units).some((name) => !filling.has(name))) return from + i + 1;
      const table = this.receipts.tableOf(activities[i]!.file);
      for (const { stem } of units) bytes += bytesOf(stagedRows(this.context.lake, table, stem));
      if (bytes >= mostBytes) return upTo;
    }
    return from;
  }

  /** Ends a sizing pass. */
  async saveSizes(): Promise<void> {
    const { confirmed } = await this.stitch(UNSTITCHED, Infinity);
    for (const stream of this.plan.files) {
      const starts = confirmed.filter((unit) => unit.input === stream.id).map((unit) => unit.start);
      await saveSizes(this.context.lake, this.source.table, stream, starts);
    }
  }

  private stitch(from: Stitched, upTo: number): ReturnType<typeof stitch> {
    const { context, receipts } = this;
    const vanished = new RetryableError('Staged rows vanished while they were being published');
    return stitch(
      {
        receipts,
        reread: (unit, joint) =>
          isStream(unit.file)
            ? Promise.reject(vanished)
            : (context.inThread({ ...unit, joint }) as Promise<FileReceipt>),
        async restream(activity) {
          await readStream(context, receipts, activity.file);
          return (await receipts.ofActivities([activity]))[0] ?? Promise.reject(vanished);
        },
      },
      activitiesOf(this.plan, from.next, upTo),
      from,
    );
  }
}
