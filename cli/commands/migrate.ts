import prettyBytes from 'pretty-bytes';
import type { MigrateResult } from '../../activities/migrate/activities.js';
import { freeBytesAt } from '../../lib/lake/files.js';
import type { Lake } from '../../lib/lake/lake.js';
import type { ClusterFlags } from '../../worker/client/cluster.js';
import type { LakeFlags } from '../flags/options.js';
import { say } from '../render/terminal.js';
import { runToEnd } from '../run/run.js';

export const describeMigration = ({ format, notes }: MigrateResult): string[] => [
  `The lake has format ${format}.`,
  ...notes.map((note) => `Note: ${note}`),
];

export async function announceMigration(lake: Lake): Promise<void> {
  const { previewMigration } = await import('../../activities/migrate/activities.js');
  const { work, peakBytes = 0 } = await previewMigration(lake);
  say(
    [
      'This lake was written by an earlier release, which cannot open it afterwards.',
      ...work,
      `It needs ${prettyBytes(peakBytes)} of disk for a while, and ${prettyBytes(freeBytesAt(lake.root))} are free`,
    ].join('\n  '),
  );
}

/** Migrates the lake and shows the notes, which a workflow that did so itself would not. Gives false after Ctrl-C. */
export async function migrateFirst(lake: Lake, flags: ClusterFlags & LakeFlags): Promise<boolean> {
  const outcome = await runToEnd(lake, flags, { name: 'migrate', input: {} });
  if (outcome) describeMigration(outcome.result as MigrateResult).forEach(say);
  return outcome !== undefined;
}
