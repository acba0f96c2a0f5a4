// `npm test` loads this file. Unlike `--grep`, it leaves the slow tests in the report, as skipped.

const isSlow = (test) => test.fullTitle().includes('@slow');

function skipSlow(suite) {
  for (const test of suite.tests.filter(isSlow)) test.pending = true;
  for (const inner of suite.suites) {
    skipSlow(inner);
    // A block with nothing left to run must not spend time on its hooks.
    if ([...inner.tests, ...inner.suites].every(({ pending }) => pending)) inner.pending = true;
  }
}

export const mochaHooks = {
  beforeAll() {
    skipSlow(this.test.parent);
  },
};
