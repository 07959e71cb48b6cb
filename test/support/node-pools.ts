// A sandbox whose worker keeps GKE node pools and does nothing else, with no VPSie Secret.
import { API_VERSION } from '../../core/api/names.js';
import { startSandbox } from './sandbox.js';
import { until as poll } from '../../sandbox/until.js';
import { Stage } from './stage.js';

export const POOLS = `/apis/${API_VERSION}/namespaces/default/gcpgkenodepools`;
const WRITES = /^(createPool|updatePool|deletePool|set[A-Z])/;

class PoolStage extends Stage {
  get gke() {
    return this.sandbox.gke;
  }

  /** On giving up, says where every pool stands. */
  async until(what, check) {
    try {
      return await poll(what, check, 60_000);
    } catch (error) {
      const pools = (await this.api.list(POOLS)).map(({ metadata, status }) => [
        metadata.name,
        status?.conditions?.[1],
      ]);
      const logs = this.worker.logs().trim().split('\n').slice(-5).join('\n');
      throw new Error(`${error.message}\n${JSON.stringify(pools)}\n${logs}`, { cause: error });
    }
  }

  manifest(name, spec = {}) {
    const cluster = { clusterProjectId: this.gke.project, clusterName: this.gke.clusterName };
    const size = spec.autoscaling ? {} : { nodeCount: 0 };
    return {
      apiVersion: API_VERSION,
      kind: 'GcpGkeNodePool',
      metadata: { name },
      spec: { ...cluster, ...size, ...spec },
    };
  }

  applyPool(name, spec?) {
    return this.api.apply(this.manifest(name, spec));
  }

  patchPool(name, spec) {
    return this.api.patch(`${POOLS}/${name}`, { spec });
  }

  /** The status, once the Synced condition has this reason for the current spec. */
  untilSynced(name, reason = 'InSync', words = '') {
    return this.until(`${name} to be ${reason} ${words}`, async () => {
      const { metadata, status } = await this.api.get(`${POOLS}/${name}`);
      const [ready, synced] = status?.conditions ?? [];
      const isCurrent = status?.observedGeneration === metadata.generation;
      return (
        isCurrent &&
        synced.reason === reason &&
        synced.message.includes(words) && { ...status, ready, synced }
      );
    });
  }

  /** What Google has been asked to do to a pool, oldest first. */
  writes(pool) {
    return this.gke.requests.filter(
      ({ route, path, body }) =>
        WRITES.test(route ?? '') &&
        (body.nodePool?.name ?? path.split('/').at(-1).split(':')[0]) === pool,
    );
  }

  routes(pool) {
    return this.writes(pool).map(({ route }) => route);
  }

  /** For "nothing happens": the pool has been looked at this many times more. */
  untilLookedAt(pool, times = 3) {
    const looks = () =>
      this.gke.requestsTo('getPool').filter(({ path }) => path.endsWith(`/${pool}`)).length;
    const target = looks() + times;
    return this.until(`${times} looks at ${pool}`, () => looks() >= target);
  }

  async poolNodes(pool) {
    return (await this.nodes()).filter(
      ({ metadata }) => metadata.labels['cloud.google.com/gke-nodepool'] === pool,
    );
  }
}

export function usePoolStage() {
  const stage = new PoolStage([
    ...['--node-scaling=false', '--leader-election=false', '--drain-settle=100ms'],
    ...['--gke-pool-sync-period=500ms', '--gke-pool-retry-period=1s'],
  ]);
  beforeAll(async () => {
    const gke = { switches: { bootMs: 0 } };
    stage.sandbox = await startSandbox({ gke, vpsieSecret: false, workerArgs: stage.workerArgs });
  });
  afterEach(async () => {
    stage.gke.reset();
    stage.gke.finishOperations();
    for (const { metadata } of await stage.api.list(POOLS)) {
      await stage.patchPool(metadata.name, { deletionPolicy: 'Retain' });
      await stage.api.delete(`${POOLS}/${metadata.name}`);
    }
    await stage.until(
      'the resources to go',
      async () => (await stage.api.list(POOLS)).length === 0,
    );
    expect(stage.worker.logs()).not.toMatch(/"level":"(error|fatal)"|PRIVATE KEY|ya29/);
  });
  afterAll(() => stage.sandbox?.stop());
  return stage;
}
