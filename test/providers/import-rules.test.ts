// Runs the project's own ESLint configuration, less the rules that need types, on single lines.
import { ESLint } from 'eslint';
import ts from 'typescript-eslint';

const eslint = new ESLint({ overrideConfig: [ts.configs.disableTypeChecked] });

async function isRefused(filePath, code) {
  const [{ messages }] = await eslint.lintText(code, { filePath });
  expect(messages.filter(({ fatal }) => fatal)).toEqual([]);
  return messages.some(({ ruleId }) => /local\/imports|no-restricted/.test(ruleId));
}

const value = (path) => `import { a } from '${path}';`;
const type = (path) => `import type { A } from '${path}';`;
const lazy = (path) => `await import('${path}');`;

test.each([
  ['core/a.ts', value('../adapters/clock.js')],
  ['core/a.ts', "export * from '../adapters/clock.js';"],
  ['core/a.ts', value('../providers/gke/core/api.js')],
  ['core/gke-node-pools/a.ts', value('../../providers/gke/google/client.js')],
  ['core/migration/a.ts', value('../../providers/gke/core/api.js')],
  ['workflows/a.ts', value('../activities/nodes/index.js')],
  ['workflows/a.ts', value('zod')],
  ['adapters/a.ts', value('../providers/registry.js')],
  ['activities/nodes/a.ts', value('../../providers/gke/core/succession.js')],
  ['workers/a.ts', type('../providers/vpsie/client.js')],
  ['workers/a.ts', lazy('../providers/gke/provider.js')],
  ['workers/a.ts', value('../providers/catalogue-cache.js')],
  ['cli/a.ts', value('../sandbox/run.js')],
  ['sandbox/a.ts', value('../providers/vpsie/client.js')],
  ['providers/gke/a.ts', value('../vpsie/client.js')],
  ['providers/gke/a.ts', value('../../workers/google.js')],
  ['providers/gke/core/a.ts', value('../google/client.js')],
  ['providers/gke/core/a.ts', value('../../../adapters/clock.js')],
  ['providers/gke/core/a.ts', value('node:fs')],
  ['providers/gke/core/a.ts', 'Date.now();'],
  ['providers/gke/module.ts', value('./cloud.js')],
  ['providers/gke/module.ts', value('zod')],
  ['providers/registry.ts', value('./gke/provider.js')],
])('%s may not hold %s', async (file, code) => {
  expect(await isRefused(file, code)).toBe(true);
});

test.each([
  ['core/a.ts', value('../providers/registry.js')],
  ['core/gke-node-pools/a.ts', value('../../providers/gke/core/api.js')],
  ['activities/gke-node-pools/a.ts', value('../../providers/gke/google/client.js')],
  ['workflows/a.ts', type('../activities/nodes/index.js')],
  ['cli/a.ts', lazy('../sandbox/run.js')],
  ['providers/gke/module.ts', lazy('./cloud.js')],
])('%s may hold %s', async (file, code) => {
  expect(await isRefused(file, code)).toBe(false);
});
