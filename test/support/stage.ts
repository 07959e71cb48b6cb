// One sandbox for a file of end-to-end tests, emptied between them.
import { API_VERSION } from '../../core/api/names.js';
import type { Sandbox, SandboxOptions } from '../../sandbox/sandbox.js';
import { until as poll } from '../../sandbox/until.js';
import { terminalOf } from './manual.js';
import { startSandbox } from './sandbox.js';

let current: Stage | undefined;

/** On a timeout, the error lists every VPSieNode's state and the worker's last log lines. */
export async function until<T>(what: string, check: () => T | Promise<T>) {
  try {
    return await poll(what, check, 60_000);
  } catch (error) {
    throw new Error(`${(error as Error).message}\n${await current?.describe()}`, { cause: error });
  }
}

export function describeOnFailure(stage: Stage) {
  current = stage;
}

export const GROUPS = `/apis/${API_VERSION}/namespaces/default/nodegroups`;
export const RECORDS = `/apis/${API_VERSION}/namespaces/default/vpsienodes`;
export const PODS = '/api/v1/namespaces/default/pods';
export const NODES = '/api/v1/nodes';
export const DEPLOYMENTS = '/apis/apps/v1/namespaces/default/deployments';
export const BUDGETS = '/apis/policy/v1/namespaces/default/poddisruptionbudgets';
const STOP_SWITCH = '/api/v1/namespaces/kube-system/configmaps/vpsie-autoscaler';

/** The simulator's sizes. A small machine holds one pod of 1500m. */
export const Size = { small: 1, medium: 2, large: 3 };
export const AT_ONCE = { stabilizationWindowSeconds: 0, cooldownSeconds: 0 };
export const NEVER = { enabled: false };

export class Stage {
  sandbox!: Sandbox;
  private countsAtStart = { adds: 0, deletes: 0 };

  constructor(readonly workerArgs: string[]) {}

  get api() {
    return this.sandbox.api;
  }

  get vpsie() {
    return this.sandbox.vpsie;
  }

  get sh() {
    return terminalOf(this.sandbox);
  }

  get worker() {
    return this.sandbox.workers.at(-1)!;
  }

  /** What the cloud has sold and deleted through its API during this test. */
  get adds() {
    return this.vpsie.cloud.adds.slice(this.countsAtStart.adds).filter(({ by }) => by === 'api');
  }

  get deletes() {
    const { deletes } = this.vpsie.cloud;
    return deletes.slice(this.countsAtStart.deletes).filter(({ by }) => by === 'api');
  }

  applyGroup(name, spec = {}, metadata = {}) {
    return this.api.apply({
      apiVersion: API_VERSION,
      kind: 'NodeGroup',
      metadata: { name, ...metadata },
      spec: {
        minNodes: 0,
        maxNodes: 10,
        kubeSizeID: Size.small,
        scaleDownPolicy: AT_ONCE,
        ...spec,
      },
    });
  }

  patchGroup(name, spec) {
    return this.api.patch(`${GROUPS}/${name}`, { spec });
  }

  deploy(name, replicas, { cpu = '1500m', memory = '256Mi', annotations = {}, ...podSpec } = {}) {
    const labels = { app: name };
    const containers = [{ name, image: 'example/app', resources: { requests: { cpu, memory } } }];
    return this.api.apply({
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name },
      spec: {
        replicas,
        selector: { matchLabels: labels },
        template: { metadata: { labels, annotations }, spec: { containers, ...podSpec } },
      },
    });
  }

  scale(name, replicas) {
    return this.api.patch(`${DEPLOYMENTS}/${name}`, { spec: { replicas } });
  }

  /** A PodDisruptionBudget, once its controller has counted the pods. */
  async protect(app, spec) {
    await this.api.apply({
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { name: app },
      spec: { selector: { matchLabels: { app } }, ...spec },
    });
    await until('the budget to be counted', async () => {
      return (await this.api.get(`${BUDGETS}/${app}`)).status?.expectedPods > 0;
    });
  }

  setStopSwitch(on) {
    if (!on) return this.api.delete(STOP_SWITCH);
    const metadata = { name: 'vpsie-autoscaler', namespace: 'kube-system' };
    return this.api.apply({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata,
      data: { paused: 'true' },
    });
  }

  group(name) {
    return this.api.get(`${GROUPS}/${name}`);
  }

  records() {
    return this.api.list(RECORDS);
  }

  nodes() {
    return this.api.list(NODES);
  }

  async pods(app) {
    const pods = await this.api.list(`${PODS}?labelSelector=app%3D${app}`);
    return pods.filter(({ metadata }) => !metadata.deletionTimestamp);
  }

  async events(name, reason?) {
    const path = `/api/v1/namespaces/default/events?fieldSelector=involvedObject.name%3D${name}`;
    return (await this.api.list(path)).filter((event) => !reason || event.reason === reason);
  }

  untilEvent(name, reason) {
    return until(`${reason} on ${name}`, async () => (await this.events(name, reason))[0]);
  }

  untilCondition(group, type, matches) {
    return until(`${type} on ${group}`, async () => {
      const { status } = await this.group(group);
      return status?.conditions?.find((each) => each.type === type && matches(each));
    });
  }

  untilRecord(what, matches) {
    return until(what, async () => (await this.records()).find((r) => matches(r.status ?? {}, r)));
  }

  /** Exactly this many machines, all Ready, with no other record but failed ones. */
  untilReady(count) {
    return until(`${count} Ready machines`, async () => {
      const live = (await this.records()).filter(({ status }) => status?.phase !== 'Failed');
      const settled = live.every(({ status }) => status?.phase === 'Ready' && !status.retirement);
      return settled && live.length === count && live;
    });
  }

  untilRunning(app, count) {
    return until(`${count} running pods of ${app}`, async () => {
      const pods = await this.pods(app);
      const running = pods.every(({ status }) => status.phase === 'Running');
      return running && pods.length === count && pods;
    });
  }

  untilGone(path) {
    return until(`${path} to go`, async () => !(await this.api.find(path)));
  }

  signal(group, name, input?) {
    const payload = input === undefined ? [] : ['--input', JSON.stringify(input)];
    const id = `nodegroup/default/${group}`;
    return this.sandbox.temporal('workflow', 'signal', '-w', id, '--name', name, ...payload);
  }

  async describeWorkflow(id) {
    const json = await this.sandbox.temporal('workflow', 'describe', '-w', id, '-o', 'json');
    return JSON.parse(json);
  }

  async metrics() {
    return (await fetch(this.worker.metricsUrl)).text();
  }

  /**
   * Waits for a whole planning pass, so that a test can assert that nothing happened. It creates a
   * pod that fits no machine and waits for its Event. A second pod shows that the pass was applied.
   */
  async untilPlanned() {
    for (let pass = 0; pass < 2; pass++) {
      const containers = [{ name: 'c', image: 'i', resources: { requests: { cpu: '999' } } }];
      const pod = { metadata: { generateName: 'probe-' }, spec: { containers } };
      const { name } = (await this.api.create(PODS, pod)).metadata;
      await this.untilEvent(name, 'NotTriggerScaleUp');
      await this.api.delete(`${PODS}/${name}`);
    }
  }

  async describe() {
    const records = (await this.records()).map(({ metadata, status = {} }) => {
      const { phase, request, verdict, lastError } = status;
      return [metadata.name, phase, request?.outcome, verdict?.reason, lastError].join(' | ');
    });
    const logs = this.worker.logs().trim().split('\n').slice(-5);
    return [...records, ...logs.map((line) => line.slice(0, 500))].join('\n');
  }

  async killWorker() {
    this.worker.kill('SIGKILL');
    await this.worker.exited;
  }

  async startWorker(extraArgs: string[] = []) {
    const worker = await this.sandbox.startWorker([...this.workerArgs, ...extraArgs]);
    await worker.ready;
    return worker;
  }

  /** Deletes everything directly, which is quicker than letting the worker drain the nodes. */
  async clear() {
    const { api, vpsie } = this;
    await this.setStopSwitch(true);
    for (const collection of [DEPLOYMENTS, BUDGETS]) await api.delete(collection);
    await until('the stage to be empty', async () => {
      let left = 0;
      for (const collection of [GROUPS, RECORDS, PODS, NODES]) {
        for (const { metadata } of await api.list(collection)) {
          left++;
          const path = `${collection}/${metadata.name}`;
          if (collection === NODES) await this.sandbox.kubelets.removeNode(metadata.name);
          await api.delete(path, { gracePeriodSeconds: 0 });
          await api.patch(path, { metadata: { finalizers: null } }).catch(() => {});
        }
      }
      for (const machine of [...vpsie.cloud.machines]) {
        machine.behaviour.goneAfterMs = 0;
        if (!machine.deleting) vpsie.someoneDeletes(machine.identifier);
      }
      return left === 0 && vpsie.billed().length === 0;
    });
    vpsie.reset();
    Object.assign(vpsie.switches, QUICK_BOOT);
    await this.setStopSwitch(false);
    this.countsAtStart = { adds: vpsie.cloud.adds.length, deletes: vpsie.cloud.deletes.length };
  }
}

const QUICK_BOOT = { joinsAfterMs: 300, listedAfterMs: 0 };

export function useStage({ workerArgs = [], ...options }: SandboxOptions = {}) {
  // Without a lease to wait for, a worker that replaces a killed one leads at once.
  const stage = new Stage(['--drain-settle=300ms', '--leader-election=false', ...workerArgs]);
  beforeAll(async () => {
    current = stage;
    stage.sandbox = await startSandbox({
      switches: QUICK_BOOT,
      ...options,
      workerArgs: stage.workerArgs,
    });
  });
  afterEach(async () => {
    const errors = stage.sandbox.workers.flatMap((worker) =>
      worker
        .logs()
        .split('\n')
        .filter((line) => /"level":"(error|fatal)"/.test(line)),
    );
    await stage.clear();
    expect(errors.slice(0, 1)).toEqual([]);
  });
  afterAll(() => stage.sandbox?.stop());
  return stage;
}
