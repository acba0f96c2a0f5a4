import type { Command } from 'commander';
import { setAside } from '../activities/lake/aside.js';
import { Lake } from '../activities/lake/lake.js';
import { catalog } from '../activities/views.js';
import { withLake, type LakeFlags } from './options.js';
import { print } from './terminal.js';

export function addSetAside(command: Command): void {
  withLake(command)
    .description('Move damaged files to <data-path>/_damaged, so that workflows can write them anew')
    .argument('<paths...>', 'files or folders within the lake, as verify prints them')
    .action(async (paths: string[], { dataPath }: LakeFlags) => {
      const folder = await setAside(Lake.open(dataPath), catalog.tables, paths);
      print(folder ? `Moved to ${folder}` : 'Nothing to move: none of these is in the lake');
    });
}
