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

export function loadPlan<Plan>(lake: Lake, id: string): Plan {
  const plan = readJson<Plan>(planPath(lake, id));
  if (!plan) throw new InputChanged(lake.path('_work'));
  return plan;
}
