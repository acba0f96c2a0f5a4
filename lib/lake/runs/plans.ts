import { existsSync } from 'node:fs';
import { stampOf } from '../../formats/file.js';
import { digest } from '../../util/basics.js';
import { InputChanged } from '../../util/errors.js';
import { namesIn, readJson, remove, writeJson } from '../files.js';
import type { Lake } from '../lake.js';

const planPath = (lake: Lake, id: string): string => lake.path('_work', 'plans', `${id}.json`);

/** A plan can list thousands of files, so it stays in the lake and workflows carry only its id. */
export async function savePlan(lake: Lake, plan: unknown): Promise<string> {
  const id = digest(plan);
  await writeJson(planPath(lake, id), plan);
  return id;
}

/** Removes the plans that were last saved before this time. */
export async function removePlansBefore(lake: Lake, ms: number): Promise<void> {
  for (const name of namesIn(lake.path('_work', 'plans'))) {
    const path = lake.path('_work', 'plans', name);
    if ((stampOf(path)?.modifiedMs ?? Infinity) < ms) await remove(path);
  }
}

/**
 * Every unit reads its plan, and parsing a plan of many files once for each would take quadratic time. A cached plan
 * is never stale, because its id is a hash of its content.
 */
const recent = new Map<string, unknown>();
const PLANS_KEPT = 8;

/** Callers share the value, and must not change it. A missing plan makes the run plan again. */
export function loadPlan<Plan>(lake: Lake, id: string): Plan {
  const path = planPath(lake, id);
  const plan = (existsSync(path) && recent.get(path)) || readJson(path);
  if (!plan) throw new InputChanged(lake.path('_work'));
  recent.delete(path);
  recent.set(path, plan);
  if (recent.size > PLANS_KEPT) recent.delete(recent.keys().next().value!);
  return plan as Plan;
}
