import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../core/time.js';
import { GOOGLE_SECRET } from '../../sandbox/gke/attach.js';
import { matchRoute, type RouteName } from '../../sandbox/gke/routes.js';
import type { Switches } from '../../sandbox/gke/switches.js';
import { installSecret } from '../../sandbox/install.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import { until } from '../../sandbox/until.js';
import type { Random } from '../planning/random.js';
import { partialList, type BilledMachine, type FaultyCloud } from './cloud.js';
import { withOwnPools } from './gke-own-pools.js';
import { PROVISION_TIMEOUT } from './settings.js';
import type { Injector } from './injector.js';

const POOLS = ['e2-standard-2', 'e2-standard-4'] as const;
const NAMES: Partial<Record<RouteName, string>> = {
  createInstances: 'cloud buy',
  deleteInstances: 'cloud delete',
  listManagedInstances: 'cloud list',
  createPool: 'cloud create pool',
  deletePool: 'cloud delete pool',
};

export function faultyGke({ api, gke }: Sandbox, { ownPools = false } = {}): FaultyCloud {
  const { auth, books, switches, project, clusterName: cluster } = gke;
  const server = new URL(gke.urls.token).origin;
  const locations = gke.zones.slice(0, 2);
  for (const name of POOLS) {
    gke.addPool({ name, locations, initialNodeCount: 0, config: { machineType: name } });
  }
  const own = ownPools ? withOwnPools(gke, POOLS, locations) : undefined;
  const usualBootMs = switches.bootMs;
  const keys = [gke.key()];
  const someoneAdds = (size: 0 | 1, random?: Random): string =>
    gke.someoneAdds(own?.busyPoolOf(POOLS[size]) ?? POOLS[size], random?.pick(locations)).name;
  /** For each instance that an upgrade made, the first of the instances that it stands for. */
  const origins = new Map<string, string>();
  const originOf = (name: string): string => origins.get(name) ?? name;
  const isOurs = (name: string): boolean =>
    books.creates.some((one) => one.name === originOf(name) && one.by === 'api');
  const running = (): string[] =>
    gke.instances.filter(({ action }) => action === 'NONE').map(({ name }) => name);
  const withOneOfOurs = (action: (name: string) => void) => (random: Random) => {
    const ours = running().filter(isOurs);
    if (ours.length > 0) action(random.pick(ours));
  };
  const atNextPurchase = (injector: Injector, changes: Partial<Switches>, ms: number): void => {
    const change = async (): Promise<void> => {
      Object.assign(switches, changes);
      await sleep(ms, undefined, { ref: false });
      Object.assign(switches, { bootMs: usualBootMs, shortages: [] });
    };
    injector.once('cloud buy', (pass) => {
      void change();
      return pass();
    });
  };

  return {
    server,
    connect: (proxyUrl) =>
      Promise.resolve(gke.flags().map((flag) => flag.replace(server, proxyUrl))),
    pools: own?.pools,
    sizes: own?.sizes ?? [
      { gke: { project, cluster, nodePools: [POOLS[0]] } },
      { gke: { project, cluster, nodePools: [POOLS[1]] } },
    ],
    name({ method, url }) {
      const route = matchRoute(method, url.pathname)?.route;
      return (route && NAMES[route]) ?? 'cloud other';
    },
    // Every purchase names its instance, so Google can tell a repeat.
    blindPurchases: () => 0,
    machines: () =>
      books.creates.map(({ name, pool }, index): BilledMachine => {
        const turn = books.creates.slice(0, index).filter((one) => one.name === name).length;
        const deletion = books.deletes.filter((one) => one.name === name)[turn];
        return {
          nodeName: name,
          pool,
          ours: isOurs(name),
          succeeds: origins.get(name),
          deletedBy: deletion && (deletion.by === 'api' ? 'us' : 'someone else'),
          billed: gke.billed().some(({ id }) => id === name),
        };
      }),
    someoneAdds,
    someoneRemoves() {
      const first = books.creates[0]?.name;
      const name = running().findLast((one) => !isOurs(one) && originOf(one) !== first);
      return Promise.resolve(name ? gke.someoneDeletes(name) : undefined);
    },
    async upgrade() {
      // One at a time, as with GKE's default surge of one.
      for (const name of running()) {
        await until('machines to boot as usual', () => switches.bootMs === usualBootMs);
        if (!running().includes(name)) continue;
        origins.set(gke.upgrade(name).name, originOf(name));
        await until(`${name} to be replaced`, () => !running().includes(name));
      }
    },
    secrets: () => [...keys.map(lineOfPrivateKey), ...auth.issued],
    faults: {
      'errors inside 200'(random) {
        for (const route of ['createInstances', 'deleteInstances'] as const) {
          gke.failNext(route, 'garbage', { takesEffect: random.pick([true, false]) });
        }
      },
      'a partial list': partialList((reply) => reply.managedInstances),
      'expired credentials': () => auth.revokeTokens(),
      async 'rotated credentials'() {
        keys.push(auth.rotateKey());
        await installSecret(api, { 'key.json': gke.key() }, GOOGLE_SECRET);
      },
      'a late machine'(random, injector) {
        const bootMs = random.pick([8 * SECOND, PROVISION_TIMEOUT + 6 * SECOND]);
        atNextPurchase(injector, { bootMs }, SECOND / 4);
      },
      'a machine that never joins': (_, injector) =>
        atNextPurchase(injector, { bootMs: Infinity }, SECOND / 4),
      'a stock-out that ends'(random, injector) {
        const shortages = [{ zone: random.pick(locations), code: 'ZONE_RESOURCE_POOL_EXHAUSTED' }];
        atNextPurchase(injector, { shortages }, random.between(1, 6) * SECOND);
      },
      'someone adds a machine': () => void someoneAdds(0),
      'someone deletes a machine': withOneOfOurs((name) => gke.someoneDeletes(name)),
      'GKE repairs a machine': withOneOfOurs((name) => gke.repair(name)),
      ...own?.faults,
    },
  };
}

/** Takes a line from the middle, since the first line is much the same in every key. */
function lineOfPrivateKey(key: string): string {
  return key.split('\\n')[5] ?? key;
}
