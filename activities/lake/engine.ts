// `import` would first scan all of the package's files for their names, which doubles its share of each start.
import api = require('@duckdb/node-api');
import bindings = require('@duckdb/node-bindings');

export { api, bindings };
