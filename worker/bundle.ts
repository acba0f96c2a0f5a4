// A build step: bundling when a worker starts would cost every command three seconds.
import { writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';

const { code } = await bundleWorkflowCode({
  workflowsPath: fileURLToPath(new URL('../workflows/index.js', import.meta.url)),
  logger: new DefaultLogger('ERROR'),
});
// The worker insists on a source map, and would parse two megabytes of it at each start. The bundle is readable as it is.
const emptyMap = Buffer.from(
  JSON.stringify({ version: 3, file: 'workflow-bundle.js', sources: [], names: [], mappings: '' }),
).toString('base64');
await writeFile(
  new URL('../workflow-bundle.js', import.meta.url),
  code.slice(0, code.lastIndexOf('base64,') + 'base64,'.length) + emptyMap,
);
