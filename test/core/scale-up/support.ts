import { planPurchases } from '../../../core/scale-up/plan-purchases.js';
import { toCluster } from '../../../core/scheduling/cluster.js';
import { fleet, machine, NOW, offering } from '../../support/builders.js';

export const worldOf = (objects, { now = NOW, ...overrides } = {}) => ({
  cluster: toCluster(objects),
  fleet: fleet(overrides),
  now,
});

export const plan = (objects, overrides = {}) => planPurchases(worldOf(objects, overrides));

export const sizes = ({ launch }) => launch.map(({ offering: { id } }) => id);

export const zonesOf = ({ launch }) => launch.map(({ offering: { zone } }) => zone).sort();

/** A catalogue of small and large in each zone. */
export const inZones = (...zones) => ({
  catalogue: zones.flatMap((zone) => [
    offering('small', { cpu: 2, zone }),
    offering('large', { cpu: 8, zone }),
  ]),
});

export const grant = (overrides = {}) => ({
  plan: 'plan-1',
  reason: 'test',
  monthlyPrice: 40,
  cpu: 4,
  memoryMB: 8192,
  ...overrides,
});

/** The machines that a plan's launches become, named new-0, new-1, ... */
export const granted = ({ launch }, overrides = {}) =>
  launch.map(({ group, offering: { id, zone, cpu, memoryMB, monthlyPrice }, shapes, hold }, at) =>
    machine(`new-${at}`, {
      state: 'arriving',
      createdAt: NOW,
      grant: grant({ pods: shapes, hold }),
      group,
      offering: id,
      zone,
      cpu,
      memoryMB,
      monthlyPrice,
      ...overrides,
    }),
  );

export const failed = (name, code, at, { plan: round = name, ...overrides } = {}) =>
  machine(name, {
    state: 'gone',
    createdAt: at - 1,
    failure: { code, at },
    grant: grant({ plan: round }),
    ...overrides,
  });
