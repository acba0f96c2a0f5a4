import { readdirSync, readFileSync } from 'node:fs';

/** A number from a process's status, or 0 once it has ended. */
function statusOf(pid: number, field: 'PPid' | 'VmRSS'): number {
  try {
    return parseInt(readFileSync(`/proc/${pid}/status`, 'latin1').split(`\n${field}:`)[1] ?? '0');
  } catch {
    return 0;
  }
}

/** A process and its descendants. It starts no program and asks for each parent once, so watching costs little. */
export class Family {
  private parents = new Map<number, number>();
  private readonly members: Set<number>;

  constructor(root: number) {
    this.members = new Set([root]);
  }

  pids(): number[] {
    const alive = readdirSync('/proc').map(Number).filter(Boolean);
    this.parents = new Map(alive.map((pid) => [pid, this.parents.get(pid) ?? statusOf(pid, 'PPid')]));
    for (const member of this.members) {
      if (!this.parents.has(member)) this.members.delete(member);
      for (const [pid, parent] of this.parents) if (parent === member) this.members.add(pid);
    }
    return [...this.members];
  }

  residentMb(): number {
    return this.pids().reduce((sum, pid) => sum + (statusOf(pid, 'VmRSS') * 1024) / 1e6, 0);
  }

  kill(): void {
    for (const pid of this.pids()) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch {
        // It ended with one that was killed before it.
      }
    }
  }
}
