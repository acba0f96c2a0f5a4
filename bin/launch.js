// CommonJS, because loading an ES module would start libuv's threads before their number is set.
const { availableParallelism } = require('node:os');

// Each running DuckDB query occupies one of them, and file operations need them too.
process.env.UV_THREADPOOL_SIZE ??= String(availableParallelism() + 12);

module.exports = async (name) => (await import('../dist/cli/main.js')).main(name);
