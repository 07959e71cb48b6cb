import type { NodeGroupSpec } from '../../core/api/node-group.js';
import type { Document } from '../../core/manifests/document.js';
import { toOfferings } from '../../core/manifests/offerings.js';
import { toScenario, type Scenario } from '../../core/manifests/scenario.js';
import type { PlanningCase } from '../planning/cases.js';

export function scenarioOf({ name, manifests, sizes }: PlanningCase): Scenario {
  const toDocument = (value: unknown): Document => ({ value, placeOf: () => name });
  const offerings = toOfferings([toDocument(sizes)]);
  return toScenario({ documents: manifests.map(toDocument), offerings });
}

/** Sets these fields on every group. */
export function withGroupSpec(scenario: Scenario, spec: Partial<NodeGroupSpec>): Scenario {
  const { fleet } = scenario;
  const groups = fleet.groups.map((group) => ({ ...group, spec: { ...group.spec, ...spec } }));
  return { ...scenario, fleet: { ...fleet, groups } };
}
