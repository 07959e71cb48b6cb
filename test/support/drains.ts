// What the end-to-end tests of drains, replacements and repairs share.
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { Label, TaintKey } from '../../core/api/names.js';
import type { SandboxOptions } from '../../sandbox/sandbox.js';
import { NEVER, NODES, PODS, RECORDS, Size, until, useStage, type Stage } from './stage.js';

const DAEMON_SETS = '/apis/apps/v1/namespaces/default/daemonsets';
export const ATTACHMENTS = '/apis/storage.k8s.io/v1/volumeattachments';

const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

const UNCORDONED = { tainted: false, cordoned: false, outOfLoadBalancers: false };
export const CORDONED = { tainted: true, cordoned: true, outOfLoadBalancers: true };

export const pathOf = (record) => `${RECORDS}/${record.metadata.name}`;
export const isReady = ({ metadata, status }) =>
  !metadata.deletionTimestamp &&
  Boolean(status.conditions?.some((c) => c.type === 'Ready' && c.status === 'True'));

class Drains {
  private readonly watches: { stop(): void }[] = [];

  constructor(private readonly stage: Stage) {}

  /** The group `web`, which removes no node for being unneeded. */
  async groupOf(minNodes, spec = {}) {
    await this.stage.applyGroup('web', { minNodes, scaleDownPolicy: NEVER, ...spec });
    return this.stage.untilReady(minNodes);
  }

  /** One node that runs the one pod of `shop`. */
  async shopOnOneNode(spec = {}, podSpec = {}) {
    const [record] = await this.groupOf(1, spec);
    await this.stage.deploy('shop', 1, { cpu: '300m', ...podSpec });
    const [pod] = await this.stage.untilRunning('shop', 1);
    return { record, pod };
  }

  /** Has the node retired. Its drain starts when the returned function lets the new machine join. */
  async retire(record) {
    const { stage } = this;
    const known = stage.adds.length;
    stage.vpsie.nextMachine({ joinsAfterMs: Infinity });
    await stage.patchGroup('web', { kubeSizeID: Size.medium });
    await this.untilStatus(record, 'its retirement', ({ retirement }) => retirement);
    const { identifier } = await until('the replacement to be bought', () => stage.adds[known]);
    return () => stage.vpsie.arrive(identifier);
  }

  /** A drain that we chose to make, held by a PodDisruptionBudget that came after the decision. */
  async heldDrain(drain = {}) {
    const { record, pod } = await this.shopOnOneNode({ disruption: { drain } });
    const startDrain = await this.retire(record);
    await this.stage.protect('shop', { minAvailable: 1 });
    startDrain();
    await this.untilWaiting(record, /disruption budget shop/);
    return { record, pod };
  }

  untilStatus(record, what, matches) {
    return until(`${what} on ${record.metadata.name}`, async () => {
      const { status } = await this.stage.api.get(pathOf(record));
      return matches(status) && status;
    });
  }

  untilWaiting(record, pattern: RegExp) {
    return this.untilStatus(record, `a wait like ${pattern}`, ({ conditions }) =>
      conditions.some(({ reason, message }) => reason === 'Draining' && pattern.test(message)),
    );
  }

  untilVerdicts(code, count) {
    return until(`${count} verdicts of ${code}`, async () => {
      const found = (await this.stage.records()).filter((r) => r.status?.verdict?.code === code);
      return found.length === count && found;
    });
  }

  /** Returns the blocker that is named, once the node is open to pods and load balancers again. */
  async untilUndone(record) {
    const status = await this.untilStatus(record, 'the undoing', (s) => s.drainFailedAt);
    await until('the uncordon', async () => !(await this.marksOf(record)).tainted);
    expect(await this.marksOf(record)).toEqual(UNCORDONED);
    expect(status.phase).toBe('Ready');
    return status.lastError;
  }

  async marksOf(record) {
    const { metadata, spec } = await this.stage.api.get(`${NODES}/${record.status.nodeName}`);
    return {
      tainted: Boolean(spec.taints?.some(({ key }) => key === TaintKey.draining)),
      cordoned: Boolean(spec.unschedulable),
      outOfLoadBalancers: Label.excludeFromLoadBalancers in metadata.labels,
    };
  }

  async isUntouched({ metadata: { name } }) {
    const pod = await this.stage.api.find(`${PODS}/${name}`);
    return pod !== undefined && !pod.metadata.deletionTimestamp;
  }

  annotate(pod, annotations) {
    return this.stage.api.patch(`${PODS}/${pod.metadata.name}`, { metadata: { annotations } });
  }

  /** Collects `measure` of the whole collection after each change to it. */
  async follow(collection, measure) {
    const objects = new Map();
    const readings = [];
    const watch = this.stage.api.watch(collection, (type, object) => {
      if (type === 'DELETED') objects.delete(object.metadata.uid);
      else objects.set(object.metadata.uid, object);
      readings.push(measure([...objects.values()]));
    });
    this.watches.push(watch);
    await watch.synced;
    readings.splice(0, readings.length - 1);
    return readings;
  }

  /** A sample of the group `web`, or 0. Counters carry over from earlier tests. */
  async metric(name, label) {
    const line = (await this.stage.metrics())
      .split('\n')
      .find((one) => [`_${name}{`, 'nodegroup="web"', label].every((part) => one.includes(part)));
    return Number(line?.split(' ').at(-1) ?? 0);
  }

  async explain(record) {
    const { kubeconfig, temporalAddress } = this.stage.sandbox;
    const flags = ['--kubeconfig', kubeconfig, '--temporal-address', temporalAddress];
    const args = [CLI, 'explain', `node/${record.status.nodeName}`, ...flags];
    return (await promisify(execFile)(process.execPath, args)).stdout;
  }

  async clear() {
    for (const watch of this.watches.splice(0)) watch.stop();
    for (const collection of [DAEMON_SETS, ATTACHMENTS]) {
      await this.stage.api.delete(collection);
    }
  }
}

export function useDrains(options?: SandboxOptions) {
  // Before the stage's own hook, which could not be rid of pods that a DaemonSet keeps making.
  afterEach(() => drains.clear());
  const stage = useStage(options);
  const drains = new Drains(stage);
  beforeEach(() => {
    stage.sandbox.kubelets.switches.readyAfterMs = 50;
    // Every test's group has the same name.
    return stage.api.delete('/api/v1/namespaces/default/events');
  });
  return { stage, drains };
}
