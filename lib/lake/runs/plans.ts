import { existsSync } from 'node:fs';
import { digest } from '../../util/basics.js';
import { InputChanged } from '../../util/errors.js';
import { readJson, writeJson } from '../files.js';
import type { Lake } from '../lake.js';

const planPath = (lake: Lake, id: string): string => lake.path('_work', 'plans', `${id}.json`);

/** A plan can list thousands of files, so it stays in the lake and workflows carry only its id. */
export async function savePlan(lake: Lake, plan: unknown): Promise<string> {
  const id = digest(plan);
  await writeJson(planPath(lake, id), plan);
  return id;
}

/** Every unit reads its plan, which would make a folder of many files quadratic. A plan's id fixes its content. */
const recent = new Map<string, unknown>();
const PLANS_KEPT = 8;

/** The caller must not change it. */
export function loadPlan<Plan>(lake: Lake, id: string): Plan {
  const path = planPath(lake, id);
  const plan = (existsSync(path) && recent.get(path)) || readJson(path);
  if (!plan) throw new InputChanged(lake.path('_work'));
  recent.delete(path);
  recent.set(path, plan);
  if (recent.size > PLANS_KEPT) recent.delete(recent.keys().next().value!);
  return plan as Plan;
}
