// Workflows that a release started must still run under today's code.
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { WorkflowTypes } from '../../workflows/ids.js';
import * as workflows from '../../workflows/index.js';
import { HISTORIES, recorded } from '../support/releases.js';

const codePath = fileURLToPath(new URL('../../dist/workflow-bundle.js', import.meta.url));

function replay(text) {
  const { workflowId, history } = JSON.parse(text);
  return Worker.runReplayHistory({ workflowBundle: { codePath } }, history, workflowId);
}

beforeAll(() => void Runtime.install({ logger: new DefaultLogger('ERROR', () => {}) }));

test.each(HISTORIES)('%s replays', async (file) => {
  await expect(replay(recorded(file))).resolves.toBeUndefined();
});

test('a history of other steps does not', async () => {
  const history = recorded('0.1.0/histories/vpsieNode.json');
  await expect(replay(history.replaceAll('"requestMachine"', '"buyTwice"'))).rejects.toThrow(
    /nondeterminism/i,
  );
});

test('every workflow type has a history, and a feature', () => {
  const types = Object.keys(workflows).sort();
  expect(HISTORIES.map((file) => basename(file, '.json'))).toEqual(expect.arrayContaining(types));
  expect(Object.values(WorkflowTypes).flat().sort()).toEqual(types);
});
