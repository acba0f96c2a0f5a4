import {
  ApplicationFailure,
  CancellationScope,
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  setCurrentDetails,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import type { Tally, Unit, UnitPage } from '../activities/stage.js';
import type { StageInput, StageName, StageResult } from '../activities/stages.js';
import { detailsOf, recentMoments, type Moment } from './shared/describe.js';
import { migrateFirst } from './shared/migration.js';
import {
  OLD_FORMAT,
  PARTIAL_SIGNAL,
  PROGRESS_QUERY,
  RESUMED_SIGNAL,
  unitQueue,
  type PlanReport,
  type Progress,
  type StageProgress,
  type UnitReport,
} from './shared/protocol.js';
import { rootCause, step } from './steps.js';

/** A short history replays quickly after a restart. */
const MAX_EVENTS = 2500;
const PUBLISH_AFTER_UNITS = 16;
const PUBLISH_AFTER_MS = 10_000;
const LONGEST_QUIET_MS = 1_800_000;
const MAX_PLANS = 3;

/** Where a stage's units run, and how many are in flight. */
export interface Lanes {
  queue: 'cpu' | 'hn';
  count: number;
}

/** All that a stage knows. It is carried over when the workflow continues as new. */
export interface LoopState {
  plans: number;
  plan?: PlanReport;
  /** The id of the plan before this one, from which an analysis takes over its snapshot. */
  prelude?: string;
  queue: Unit[];
  /** Where the next page of units starts, and whether there is one. */
  next: number;
  listed: boolean;
  tally: Tally;
  cursor: unknown;
  resumedMs?: number;
}

function freshState(plans: number): LoopState {
  const tally = { units: 0, reused: 0, size: 0, bytes: 0, rows: 0, rejected: 0, requests: 0 };
  return { plans, queue: [], next: 0, listed: false, tally, cursor: null };
}

function add(tally: Tally, more: Partial<Tally>): void {
  for (const name of Object.keys(more) as (keyof Tally)[]) tally[name] += more[name] ?? 0;
}

function enqueue(state: LoopState, page: UnitPage<Unit>): void {
  state.queue.push(...page.units);
  Object.assign(state, { next: page.next, listed: page.last });
  add(state.tally, page.tally);
}

interface Display {
  show(): void;
  /** What each running unit has done so far, by its index. */
  partials: Map<number, Partial<Tally>>;
}

/** Runs units, and publishes beside them, until none is left or the history is long. */
async function runUnits(
  stage: StageName,
  lanes: Lanes,
  plan: PlanReport,
  state: LoopState,
  { show, partials }: Display,
): Promise<void> {
  const taskQueue = unitQueue(workflowInfo().taskQueue, lanes.queue);
  const running = new Set<Unit>();
  let doneSincePublish = 0;
  const isOver = (): boolean =>
    workflowInfo().historyLength > MAX_EVENTS ||
    (state.listed && state.queue.length === 0 && running.size === 0);

  async function list(): Promise<void> {
    while (!state.listed) {
      await condition(() => isOver() || state.queue.length < lanes.count);
      if (isOver()) return;
      const page = await step<UnitPage<Unit>>(`${stage}.list`, [plan.id, state.next], {
        summary: 'Find the units still to do',
      });
      enqueue(state, page);
    }
  }

  async function lane(): Promise<void> {
    while (!isOver()) {
      const unit = state.queue.shift();
      if (!unit) {
        await condition(() => isOver() || state.queue.length > 0);
        continue;
      }
      running.add(unit);
      partials.set(unit.index, {});
      const idle = Math.max(0, lanes.count - running.size - state.queue.length);
      const {
        tally,
        rest = [],
        doneMs,
      } = await step<UnitReport>(`${stage}.run`, [plan.id, unit, idle], {
        taskQueue,
        summary: unit.label,
      });
      state.queue.unshift(...rest);
      running.delete(unit);
      partials.delete(unit.index);
      add(state.tally, doneMs < (state.resumedMs ?? 0) ? { ...tally, reused: tally.units } : tally);
      doneSincePublish++;
      show();
    }
  }

  async function publish(): Promise<void> {
    for (let quietMs = 0; !plan.neverPublishes;) {
      // Beside a unit that takes hours, steady publishing would fill the history, and that stops the other lanes.
      if (quietMs > 0) await condition(() => isOver() || doneSincePublish > 0, quietMs);
      await condition(() => isOver() || doneSincePublish >= PUBLISH_AFTER_UNITS, PUBLISH_AFTER_MS);
      if (isOver()) return;
      quietMs = doneSincePublish > 0 ? 0 : Math.min(2 * quietMs || PUBLISH_AFTER_MS, LONGEST_QUIET_MS);
      doneSincePublish = 0;
      const upTo = Math.min(state.next, ...[...running, ...state.queue].map((unit) => unit.index));
      state.cursor = await step(`${stage}.publish`, [plan.id, upTo, state.cursor], {
        summary: 'Publish what is ready',
      });
    }
  }

  await CancellationScope.cancellable(async () => {
    const scope = CancellationScope.current();
    try {
      await Promise.all([list(), publish(), ...Array.from({ length: lanes.count }, lane)]);
    } catch (error) {
      scope.cancel();
      throw error;
    }
  });
}

/** Plan, units in parallel, publish: the one loop of every ingestion and analysis. */
export async function runStage<Name extends StageName>(
  stage: Name,
  input: StageInput<Name> & { unitsInFlight?: number },
  carried: LoopState | undefined,
  usual: Lanes,
): Promise<StageResult<Name>> {
  const { unitsInFlight, ...options } = input;
  const lanesFor = ({ threads = 0 }: PlanReport): Lanes => ({
    ...usual,
    count: unitsInFlight ?? Math.max(usual.count, usual.queue === 'cpu' ? 2 * threads : 0),
  });
  let state = carried ?? freshState(0);
  let phase: StageProgress['phase'] = 'planning';
  let moments: Moment[] = [];
  const partials: Display['partials'] = new Map();
  const finished = (): StageProgress => ({
    stage,
    phase,
    step: state.plan?.step,
    total: state.plan?.size ?? 0,
    ...state.tally,
  });
  function progress(): StageProgress {
    const all = finished();
    for (const partial of partials.values()) add(all, partial);
    return all;
  }
  function show(next = phase): void {
    phase = next;
    moments = recentMoments(moments, { ...progress(), at: Date.now() });
    setCurrentDetails(detailsOf(moments));
  }
  setHandler(defineQuery<Progress>(PROGRESS_QUERY), () => ({ stage: progress(), finished: finished() }));
  setHandler(defineSignal<[number, Partial<Tally>]>(PARTIAL_SIGNAL), (index, partial) => {
    if (partials.has(index)) partials.set(index, partial);
    show();
  });
  setHandler(defineSignal<[number]>(RESUMED_SIGNAL), (atMs) => {
    state.resumedMs = atMs;
    state.tally.reused = state.tally.units;
  });

  for (;;) {
    try {
      show('planning');
      if (!state.plan) {
        const args = state.prelude ? [options, state.prelude] : [options];
        const { firstPage, ...plan } = await step<PlanReport>(`${stage}.plan`, args, {
          summary: 'Plan the work',
        });
        state.plan = plan;
        if (firstPage) enqueue(state, firstPage);
      }
      show('reading');
      await runUnits(stage, lanesFor(state.plan), state.plan, state, { show, partials });
      if (!state.listed || state.queue.length > 0) return await continueAsNew(input, state);
      if (state.plan.isPrelude) {
        if (!state.plan.neverPublishes)
          await step(`${stage}.publish`, [state.plan.id, state.next, state.cursor], {
            summary: `End of ${state.plan.step}`,
          });
        const { units, reused } = state.tally;
        state = { ...freshState(state.plans), resumedMs: state.resumedMs, prelude: state.plan.id };
        add(state.tally, { units, reused });
        continue;
      }
      show('publishing');
      const result = await step<StageResult<Name>>(
        `${stage}.finish`,
        [state.plan.id, state.tally, state.cursor],
        { summary: 'Publish the rest, and sum up' },
      );
      show('done');
      return result;
    } catch (error) {
      const cause = rootCause(error);
      if (!(cause instanceof ApplicationFailure)) throw error;
      if (cause.type === OLD_FORMAT) {
        await migrateFirst(cause.details![0] as string, workflowInfo().runStartTime.getTime());
        continue;
      }
      if (cause.type !== 'InputChanged' || state.plans + 1 === MAX_PLANS) {
        show('failed');
        throw cause;
      }
      state = freshState(state.plans + 1);
      partials.clear();
    }
  }
}
