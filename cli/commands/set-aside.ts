import type { Command } from 'commander';
import { catalog } from '../../activities/views.js';
import { setAside } from '../../lib/lake/aside.js';
import { Lake } from '../../lib/lake/lake.js';
import { withLake, type LakeFlags } from '../flags/options.js';
import { print } from '../render/terminal.js';

export function addSetAside(command: Command): void {
  withLake(command)
    .description('Move damaged files to <data-path>/_damaged, so that workflows can write them anew')
    .argument('<paths...>', 'files or folders within the lake, as verify prints them')
    .action(async (paths: string[], { dataPath }: LakeFlags) => {
      const folder = await setAside(Lake.open(dataPath), catalog.tables, paths);
      print(folder ? `Moved to ${folder}` : 'Nothing to move: none of these is in the lake');
    });
}
