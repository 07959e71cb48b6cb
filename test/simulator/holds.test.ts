import { CASE_KINDS, packingCase, worldOf } from '../../bench/planning/cases.js';
import { toOfferings } from '../../core/manifests/offerings.js';
import { toScenario } from '../../core/manifests/scenario.js';
import { planPurchases } from '../../core/scale-up/plan-purchases.js';
import { SECOND } from '../../core/time.js';
import { simulate } from '../../simulator/simulate.js';

const toDocument = (value) => ({ value, placeOf: () => 'test' });

test.each(CASE_KINDS.filter((kind) => kind !== 'two-sizes'))(
  'the pods of a %s burst are all bound as soon as the machines of its one plan are Ready',
  (kind) => {
    const burst = packingCase(kind, 1);
    const scenario = toScenario({
      documents: burst.manifests.map(toDocument),
      offerings: toOfferings([toDocument(burst.sizes)]),
    });
    const [{ key: workload, replicas }] = scenario.workloads;
    const events = [];
    simulate(scenario, [{ t: 25, workload, replicas }], {
      bootMs: 20 * SECOND,
      seed: 1,
      onEvent: (event) => events.push(event),
    });

    const count = (type) => events.filter((event) => event.type === type).length;
    const world = worldOf(burst);
    expect(count('launched')).toBe(planPurchases(world).launch.length);
    expect(count('bound')).toBe(world.cluster.pods.length);
  },
);
