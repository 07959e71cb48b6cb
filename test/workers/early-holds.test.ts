import { Annotation, Label, TaintKey } from '../../core/api/names.js';
import { toNode } from '../../core/scheduling/node.js';
import { SECOND, toTimestamp } from '../../core/time.js';
import { holdNewNodes } from '../../workers/nodes/early-holds.js';
import { NOW, rawNode } from '../support/builders.js';

const HOLD = { key: TaintKey.hold, effect: 'NoSchedule' };
const MATCHED = { labels: { [Label.vpsieNode]: 'web-1' } };

/** Returns the Node as it is after the watch has shown it. */
function register({
  node = {},
  meanwhile = {},
  request = {},
  hold = true,
  holdTimeout = 30 * SECOND,
  stopped = false,
  until = new AbortController().signal,
  isNew = true,
} = {}) {
  const seen = toNode(rawNode('n', { ready: false, ...node }));
  let stored = rawNode('n', { ready: false, ...node, ...meanwhile });
  const status = { phase: 'Provisioning', request: { outcome: 'Accepted', ...request } };
  const listeners = [];
  const cache = {
    records: {
      all: () => [{ metadata: { name: 'web-1' }, spec: { grant: { hold, cpu: 4 } }, status }],
    },
    cluster: { nodes: { onChange: (listener) => listeners.push(listener) } },
  };
  const dependencies = {
    cache,
    nodes: { edit: async (_, edit) => (stored = edit(stored)) },
    stopSwitch: { lastSeenSet: stopped },
    timings: { holdTimeout },
    clock: { now: () => NOW },
  };
  holdNewNodes(dependencies, until);
  for (const listener of listeners) listener(isNew ? undefined : seen, seen);
  return stored;
}

test.each([
  ['may be the one that a held plan asked for', {}],
  ['has the name that a held plan asked for', { request: { name: 'n' }, node: { ready: true } }],
])('a new Node that %s is held before it is matched', (_, options) => {
  const { metadata, spec } = register(options);
  expect(spec.taints).toContainEqual(HOLD);
  expect(metadata.annotations[Annotation.holdUntil]).toBe(toTimestamp(NOW + 30 * SECOND));
});

test.each([
  ['the plan has no hold', { hold: false }],
  ['the request was refused', { request: { outcome: 'Refused' } }],
  ['the request names another', { request: { name: 'other' } }],
  ["it takes pods and may be someone else's", { node: { ready: true } }],
  ['it has another size', { node: { cpu: '8' } }],
  ['it is not new', { isNew: false }],
  ['it has been matched meanwhile', { meanwhile: MATCHED }],
  ['holds are off', { holdTimeout: 0 }],
  ['the stop switch is set', { stopped: true }],
  ['this replica no longer leads', { until: AbortSignal.abort() }],
])('a Node is left alone if %s', (_, options) => {
  expect(register(options).spec.taints ?? []).not.toContainEqual(HOLD);
});
