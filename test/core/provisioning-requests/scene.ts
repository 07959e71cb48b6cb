// A cluster in which a test plays the cloud, and the decisions' effects are applied to plain objects.
import { creationsIn, effectsOfKind } from '../../../core/decisions/effects.js';
import { NO_MEMORY } from '../../../core/decisions/memory.js';
import { decideScaleDown } from '../../../core/decisions/scale-down.js';
import { decideScaleUp } from '../../../core/decisions/scale-up.js';
import { asMachine } from '../../../core/groups/grants.js';
import { provisioningIn } from '../../../core/provisioning-requests/manifests.js';
import { statusAfter } from '../../../core/provisioning-requests/status.js';
import { toCluster } from '../../../core/scheduling/cluster.js';
import { fleet, machine, NOW, rawNode } from '../../support/builders.js';
import { conditionsOf } from '../../support/requests.js';

export class Scene {
  now = NOW;
  memory = NO_MEMORY;
  pause?: string;
  notes = new Set();
  fleet;
  plan;
  private plans = 0;

  constructor(
    public objects,
    overrides = {},
  ) {
    this.fleet = fleet(overrides);
  }

  get world() {
    const { objects, notes, now, pause } = this;
    const cluster = toCluster(objects);
    const files = { all: (kind) => objects.filter((each) => each.kind === kind), notes };
    const setting = { groups: this.fleet.groups, limitRanges: cluster.limitRanges, now };
    const provisioning = { requests: [], quotas: [], ...provisioningIn(files, setting), pause };
    return { cluster, fleet: { ...this.fleet, provisioning }, now };
  }

  /** Returns the sizes that it buys. */
  scaleUp() {
    const input = { ...this.world, memory: this.memory, planId: `plan-${this.plans++}` };
    const { effects, plan } = decideScaleUp(input);
    this.plan = plan;
    for (const outcome of plan.requests ?? []) {
      const request = this.request(outcome.request.name);
      request.status = statusAfter(request, outcome, this.now) ?? request.status;
    }
    const bought = creationsIn(effects).map((effect) => asMachine(effect.machine, this.now));
    this.fleet.machines.push(...bought);
    return bought.map(({ offering }) => offering).sort();
  }

  /** Returns the nodes that it removes at once, and why the others stay. */
  scaleDown() {
    const { effects, plan } = decideScaleDown({ ...this.world, memory: NO_MEMORY, planId: 'down' });
    const retired = effectsOfKind(effects, 'RetireMachines').flatMap(({ machines }) => machines);
    return { removed: retired.map(({ nodeName }) => nodeName), verdicts: plan.verdicts };
  }

  get arriving() {
    return this.fleet.machines.filter(({ state }) => state === 'arriving');
  }

  join(machines = this.arriving, nodeOptions = {}) {
    for (const each of machines) {
      const name = each.key.split('/')[1];
      const { cpu, memoryMB, zone } = each;
      const size = { cpu, memory: `${memoryMB}Mi`, zone, createdAt: this.now };
      this.objects.push(rawNode(name, { ...size, ...nodeOptions }));
      const joined = { nodeName: name, nodeUid: `uid-${name}`, readyAt: this.now };
      Object.assign(each, joined, { state: 'serving', unrequested: false });
    }
  }

  runOut(machines) {
    for (const each of machines) {
      Object.assign(each, { state: 'gone', failure: { code: 'OutOfStock', at: this.now } });
    }
  }

  /** A medium machine, of four cores, that has served for long. */
  addNode(name) {
    this.objects.push(rawNode(name));
    this.fleet.machines.push(machine(name));
    return this;
  }

  request(name) {
    return this.objects.find(
      ({ kind, metadata }) => kind === 'ProvisioningRequest' && metadata.name === name,
    );
  }

  remove(object) {
    this.objects = this.objects.filter((each) => each !== object);
  }

  conditions(name) {
    return conditionsOf(this.request(name));
  }

  message(name) {
    return this.request(name).status.conditions.find(({ type }) => type === 'Provisioned').message;
  }
}
