interface Turn {
  owner: string;
  begins: Promise<unknown>;
  ends: Promise<unknown>;
}

const lastTurns = new Map<string, Turn>();

/** Runs `work` once other owners have finished their earlier work on `key`. One owner's calls run side by side. */
export function inTurnsByOwner<Result>(
  key: string,
  owner: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const last = lastTurns.get(key);
  const begins = (last?.owner === owner ? last.begins : last?.ends) ?? Promise.resolve();
  const result = begins.then(work);
  lastTurns.set(key, { owner, begins, ends: Promise.allSettled([last?.ends, result]).then(() => {}) });
  return result;
}
