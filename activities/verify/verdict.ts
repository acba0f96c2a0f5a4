import type { CheckFolder } from '../../lib/lake/answers/checks.js';
import type { Lake } from '../../lib/lake/lake.js';
import { claimsOf } from './claims.js';
import { commandsFor } from './commands.js';
import type { Checked, Finding, Reload } from './findings.js';
import { mergedTable } from './tables.js';

// The result passes through Temporal, and these keep it under 100 KB.
const MOST = { problems: 30, notes: 10, text: 800, commands: 1000, rebuild: 8000, warnings: 2 };

const UNCLAIMED = 'No receipt names it, so no command refills it.';

export interface Remark {
  /** A file or folder, from the lake's root, or an input. */
  path: string;
  what: string;
  /** To be run in order. */
  commands: string[];
}

export interface Verdict {
  /** The first of each. The counts are of all. */
  problems: Remark[];
  notes: Remark[];
  problemCount: number;
  noteCount: number;
  /** The commands for all problems together, listed or not. */
  rebuild: string[];
  checked: Checked;
}

/** One finding a path. Where a file must be set aside, that is the cause of whatever else is wrong with it. */
function byPath(findings: Finding[]): Finding[] {
  const groups = new Map<string, Finding[]>();
  for (const finding of findings)
    (groups.get(finding.path) ?? groups.set(finding.path, []).get(finding.path)!).push(finding);
  return [...groups.values()].map((group) => ({
    ...(group.find((finding) => finding.aside) ?? group[0]!),
    reloads: group.flatMap((finding) => finding.reloads ?? []),
  }));
}

/** A file that is set aside takes with it the rows of every input that went into it. */
function addRefills(lake: Lake, problems: Finding[]): void {
  for (const name of new Set(problems.flatMap((problem) => problem.refillFrom ?? []))) {
    const own = problems.filter((problem) => problem.refillFrom === name);
    const reloads = new Map(own.flatMap(({ aside }) => aside!.map((path): [string, Reload[]] => [path, []])));
    for (const { files, reload } of claimsOf(lake, mergedTable(name)))
      for (const file of files) reloads.get(file)?.push(reload);
    for (const problem of own) {
      problem.reloads = [...problem.reloads!, ...problem.aside!.flatMap((path) => reloads.get(path)!)];
      if (problem.reloads.length === 0) problem.reloads.push({ warning: UNCLAIMED });
    }
  }
}

function describe({ what, reloads = [] }: Finding): string {
  const warnings = [...new Set(reloads.flatMap((reload) => reload.warning ?? []))];
  const others = warnings.splice(MOST.warnings).length;
  const text = [what, ...warnings].join(' ');
  const shown = text.length > MOST.text ? `${text.slice(0, MOST.text).toWellFormed()}…` : text;
  return others > 0 ? `${shown} ${others} more inputs are gone or changed.` : shown;
}

export async function verdictOf(
  lake: Lake,
  run: CheckFolder,
  findings: Finding[],
  checked: Checked,
): Promise<Verdict> {
  const notes = findings.filter((finding) => finding.isNote);
  const problems = byPath(findings.filter((finding) => !finding.isNote));
  addRefills(lake, problems);
  const listed = (some: Finding[]): Promise<Remark[]> =>
    Promise.all(
      some.map(async (finding) => ({
        path: finding.path,
        what: describe(finding),
        commands: await commandsFor(lake, run, [finding], MOST.commands),
      })),
    );
  // What cannot be rebuilt must not hide behind the end of the list.
  const isLossy = ({ reloads }: Finding): number => Number(reloads!.some((reload) => reload.warning));
  problems.sort((a, b) => isLossy(b) - isLossy(a));
  return {
    problems: await listed(problems.slice(0, MOST.problems)),
    notes: await listed(notes.slice(0, MOST.notes)),
    problemCount: problems.length,
    noteCount: notes.length,
    rebuild: await commandsFor(lake, run, problems, MOST.rebuild),
    checked,
  };
}
