// Bundling at build time spares every worker start several seconds and much memory.
import { writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';

const inDist = (path) => fileURLToPath(new URL(`../dist/${path}`, import.meta.url));

const workflowsPath = inDist('workflows/index.js');
const { code } = await bundleWorkflowCode({
  workflowsPath,
  payloadConverterPath: inDist('workflows/payloads.js'),
  workflowInterceptorModules: [inDist('workflows/interceptors.js')],
  // One copy serves every run, so no module that workflows import may hold state.
  preloadModules: [workflowsPath],
  // Stack traces need only positions. The source texts would be held in memory several times over.
  webpackConfigHook: (config) => ({ ...config, devtool: 'inline-nosources-source-map' }),
  logger: new DefaultLogger('WARN'),
});
await writeFile(inDist('workflow-bundle.js'), code);
