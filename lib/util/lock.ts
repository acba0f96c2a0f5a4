import { closeSync, constants, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryLock } from 'fs-native-extensions';

/** A lock of the operating system's: it ends with its holder, so `kill -9` never leaves it stale. */
export interface Lock {
  fd: number;
  release(): void;
}

/** Takes the lock, or gives undefined if another holder keeps it for `waitMs`. */
export async function takeLock(path: string, { shared = false, waitMs = 0 } = {}): Promise<Lock | undefined> {
  mkdirSync(dirname(path), { recursive: true });
  const fd = openSync(path, constants.O_RDWR | constants.O_CREAT);
  const deadline = Date.now() + waitMs;
  while (!tryLock(fd, { shared })) {
    if (Date.now() >= deadline) {
      closeSync(fd);
      return undefined;
    }
    await sleep(5);
  }
  return { fd, release: () => closeSync(fd) };
}

export async function isLocked(path: string): Promise<boolean> {
  const lock = await takeLock(path);
  lock?.release();
  return !lock;
}
