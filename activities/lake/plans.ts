import { existsSync } from 'node:fs';
import { digest } from '../io/digest.js';
import { InputChanged } from '../io/errors.js';
import { readJson, writeJson } from './files.js';
import type { Lake } from './lake.js';

const planPath = (lake: Lake, id: string): string => lake.path('_work', 'plans', `${id}.json`);

/** A plan can list thousands of files, so it stays in the lake and workflows carry only its id. */
export async function savePlan(lake: Lake, plan: unknown): Promise<string> {
  const id = digest(plan);
  await writeJson(planPath(lake, id), plan);
  return id;
}

/** Every unit reads its plan, which would make a folder of many files quadratic. A plan's id fixes its content. */
let latest: { path: string; plan: unknown } | undefined;

/** The caller must not change it. */
export function loadPlan<Plan>(lake: Lake, id: string): Plan {
  const path = planPath(lake, id);
  if (latest?.path !== path || !latest.plan || !existsSync(path)) latest = { path, plan: readJson(path) };
  if (!latest.plan) throw new InputChanged(lake.path('_work'));
  return latest.plan as Plan;
}
