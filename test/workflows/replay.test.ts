// Workflows that a release started must still run under today's code.
import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';

const fixtures = new URL('fixtures/', import.meta.url);
const codePath = fileURLToPath(new URL('../../dist/workflow-bundle.js', import.meta.url));
const files = readdirSync(fixtures, { recursive: true }).filter((name) => name.endsWith('.json'));

const read = (file) => readFileSync(new URL(file, fixtures), 'utf8');

function replay(text) {
  const { workflowId, history } = JSON.parse(text);
  return Worker.runReplayHistory({ workflowBundle: { codePath } }, history, workflowId);
}

beforeAll(() => void Runtime.install({ logger: new DefaultLogger('ERROR', () => {}) }));

test.each(files)('%s replays', async (file) => {
  await expect(replay(read(file))).resolves.toBeUndefined();
});

test('a history of other steps does not', async () => {
  const altered = read('0.1.0/vpsieNode.json').replaceAll('"requestMachine"', '"buyTwice"');
  await expect(replay(altered)).rejects.toThrow(/nondeterminism/i);
});
