import assert from 'node:assert/strict';
import Mocha from 'mocha';
import which from 'which';

// Mocha gives `this.skip` only to a test's own function. Knowing the runner lets a helper skip its caller too.
let runner;
const { run } = Mocha.Runner.prototype;
Mocha.Runner.prototype.run = function (...args) {
  runner = this.once('end', () => (runner = undefined));
  return run.apply(this, args);
};

/** Skips the running test, and adds to its title what it needs. From a `before` hook, it skips the whole block. */
export function skipForLackOf(what) {
  const running = runner.currentRunnable;
  const note = (test) => test.title.includes('(needs ') || (test.title += ` (needs ${what})`);
  if (running.type === 'test') note(running);
  else if (running.title.startsWith('"before all"')) running.parent.eachTest(note);
  else note(runner.test);
  running.skip();
}

/** Whether a test or a hook is running. While Mocha loads a file and calls its `describe` blocks, none is. */
export const isInTest = () => runner !== undefined;

const found = new Set();

/** Gives back the name of a program, as in `execFileSync(need('xz'), …)`, or skips the test if it is not on PATH. */
export function need(program) {
  // This fails even where the program is installed, so that the author sees it and not only a newcomer.
  assert.ok(
    isInTest() || !('describe' in globalThis),
    `Run ${program} in a test or a "before" hook, which can be skipped on a machine that lacks it.`,
  );
  if (!found.has(program) && !which.sync(program, { nothrow: true })) {
    assert.ok(isInTest(), `${program} is not on PATH.`);
    skipForLackOf(program);
  }
  found.add(program);
  return program;
}

/** Defines a slow block, which is shown as skipped, with `what` it needs, unless `isPresent`. */
export function describeSlowIf(isPresent, what, title, body) {
  // A parallel worker runs many files but imports this module once, and each file has a `describe` of its own. One
  // that was kept from import time would add the block to the first file, and leave its tests to run unskipped.
  return isPresent ? describe(`${title} @slow`, body) : describe.skip(`${title} @slow (needs ${what})`, body);
}
