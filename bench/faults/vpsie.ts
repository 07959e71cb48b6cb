import { randomUUID } from 'node:crypto';
import { SECOND } from '../../core/time.js';
import { installSecret } from '../../sandbox/install.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import { matchRoute, type RouteName } from '../../sandbox/vpsie/routes.js';
import type { Random } from '../planning/random.js';
import { persist } from './stages.js';
import { partialList, type BilledMachine, type FaultyCloud } from './cloud.js';
import type { Call } from './proxy.js';
import { PROVISION_TIMEOUT } from './settings.js';

const SMALL = 1;
const MEDIUM = 2;
const NAMES: Partial<Record<RouteName, string>> = {
  addWorker: 'cloud buy',
  deleteWorker: 'cloud delete',
  getCluster: 'cloud list',
};

export function faultyVpsie({ api, vpsie, kubelets }: Sandbox): FaultyCloud {
  const { cloud, auth } = vpsie;
  const { origin, pathname: base } = new URL(vpsie.url);
  const secrets = Object.values(auth.credentials);
  let url = vpsie.url;
  const installCredentials = (): Promise<void> => installSecret(api, { ...vpsie.secret(), url });
  const name = ({ method, url: { pathname } }: Call): string => {
    const route = matchRoute(method, pathname.slice(base.length))?.route;
    return (route && NAMES[route]) ?? 'cloud other';
  };
  const spoilWrites = (kind: 'error-in-200' | 'data-false') => (random: Random) => {
    for (const route of ['addWorker', 'deleteWorker'] as const) {
      vpsie.failNext(route, kind, { takesEffect: random.pick([true, false]) });
    }
  };

  return {
    server: origin,
    async connect(proxyUrl) {
      url = proxyUrl + base;
      await installCredentials();
      return [];
    },
    sizes: [{ kubeSizeID: SMALL }, { kubeSizeID: MEDIUM }],
    name,
    // Only a refusal of the credentials proves that an add was not looked at.
    blindPurchases: (call, answer) => Number(name(call) === 'cloud buy' && answer?.status !== 401),
    machines: () =>
      cloud.adds.map(({ nodeName, by }): BilledMachine => {
        const deletion = cloud.deletes.find((entry) => entry.nodeName === nodeName);
        return {
          nodeName,
          ours: by === 'api',
          deletedBy: deletion && (deletion.by === 'api' ? 'us' : 'someone else'),
          billed: cloud.machines.some((machine) => machine.nodeName === nodeName),
        };
      }),
    someoneAdds(size, random) {
      // Theirs may well join before ours.
      const behaviour = random && { joinsAfterMs: random.pick([0, 0, SECOND]) };
      return vpsie.someoneAdds(size === 0 ? SMALL : MEDIUM, behaviour).nodeName;
    },
    async someoneRemoves() {
      const [, ...theirs] = cloud.machines.filter(({ addedBy }) => addedBy !== 'api');
      const machine = theirs.at(-1);
      if (!machine) return;
      vpsie.someoneDeletes(machine.identifier);
      await persist(() =>
        kubelets.removeNode(machine.nodeName, { drain: true }).then(() => machine),
      );
    },
    secrets: () => [...secrets, ...auth.issued.keys()],
    faults: {
      'errors inside 200': spoilWrites('error-in-200'),
      'false inside 200': spoilWrites('data-false'),
      'a partial list': partialList((reply) => reply.data?.nodes),
      'an add that is accepted and comes to nothing'(_, injector) {
        const accepted = { status: 200, body: JSON.stringify({ error: false, data: true }) };
        injector.once('cloud buy', () => Promise.resolve(accepted));
      },
      'expired credentials': () => auth.revokeTokens(),
      async 'rotated credentials'() {
        secrets.push((auth.credentials.clientSecret = `secret-${randomUUID()}`));
        auth.revokeTokens();
        await installCredentials();
      },
      'a late machine'(random) {
        const late = random.pick([8 * SECOND, PROVISION_TIMEOUT + 6 * SECOND]);
        const listed = random.pick([0, late]);
        vpsie.nextMachine({ joinsAfterMs: late, listedAfterMs: listed, countedAfterMs: listed });
      },
      'a machine that never joins': (random) =>
        vpsie.nextMachine(random.pick([{ joinsAfterMs: Infinity }, { neverReady: true }])),
      'someone adds a machine': (random) => void vpsie.someoneAdds(random.pick([SMALL, MEDIUM])),
      'someone deletes a machine'(random) {
        const ours = cloud.machines.filter((one) => one.addedBy === 'api' && !one.deleting);
        if (ours.length > 0) vpsie.someoneDeletes(random.pick(ours).identifier);
      },
    },
  };
}
