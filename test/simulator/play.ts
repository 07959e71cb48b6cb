import { toOfferings } from '../../core/manifests/offerings.js';
import { toScenario } from '../../core/manifests/scenario.js';
import { simulate } from '../../simulator/simulate.js';
import { manifest, offerings } from '../support/manifests.js';

export const HOUR = 3600;
export const DAY = 24 * HOUR;

const asDocument = (value) => ({ value, placeOf: () => 'test' });

export function scenarioOf(items, sizes = offerings, limits = {}) {
  const documents = items.map(asDocument);
  return toScenario({ documents, offerings: toOfferings([asDocument(sizes)]), limits });
}

/** Each row of the load is `[seconds, workload, replicas]`, and the run ends at the last. */
export function play(items, rows, { sizes, limits, ...options } = {}) {
  const scenario = scenarioOf(items, sizes, limits);
  const load = rows.map(([t, name, replicas]) => ({ t, workload: `default/${name}`, replicas }));
  const events = [];
  const onEvent = (event) => events.push(event);
  const result = simulate(scenario, load, { bootMs: 60_000, seed: 1, onEvent, ...options });
  return { ...result, events, all: (type) => events.filter((event) => event.type === type) };
}

export const podBudget = (app, spec) =>
  manifest('policy/v1', 'PodDisruptionBudget', app, {
    spec: { selector: { matchLabels: { app } }, ...spec },
  });
