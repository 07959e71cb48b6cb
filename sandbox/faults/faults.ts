// What each fault command does to a running sandbox, and what it tells the user.
import { UserError } from '../../core/errors.js';
import { formatDuration } from '../../core/time.js';
import type { ProviderName } from '../cloud-simulator.js';
import { Path, type Node } from '../objects.js';
import type { Sandbox } from '../sandbox.js';
import type { FaultRequest, LastingFault } from './request.js';
import { choose, everythingOn, gkeCapacityNamed, readyNodes, vpsieSizeNamed } from './targets.js';

const WATCH_MACHINES = 'kubectl get vpsienodes -A --watch';
const STATUS = 'vpsie-autoscaler status';

interface Report {
  did: string;
  expect: string;
  watch: string;
  /** Ends a fault that lasts, and says what that did. */
  end?: () => string | Promise<string>;
}

export class Faults {
  private lasting: { fault: FaultRequest['command']; end: NonNullable<Report['end']> }[] = [];

  constructor(
    private readonly sandbox: Sandbox,
    private readonly provider: ProviderName,
  ) {}

  /** Returns the text to show. A request that cannot be met changes nothing. */
  async carryOut(request: FaultRequest): Promise<string> {
    if (request.command === 'restore') return this.restore(request.fault);
    const { did, expect, watch, end } = await this.start(request);
    const lines = [did, expect, '', `Watch it:  ${watch}`];
    if (end) {
      this.lasting.push({ fault: request.command, end });
      lines.push(`End it:    vpsie-autoscaler sandbox restore ${request.command}`);
    }
    return lines.join('\n');
  }

  private async start(request: Exclude<FaultRequest, { command: 'restore' }>): Promise<Report> {
    switch (request.command) {
      case 'preempt':
        return this.preempt(request.node, request.noticeMs);
      case 'stock-out':
        return this.stockOut(request.names);
      case 'kill-node':
        return this.killNode(request.node);
      case 'outage':
        return this.outage();
      case 'kill-worker':
        return this.killWorker();
    }
  }

  private async restore(only: LastingFault | undefined): Promise<string> {
    const ending = this.lasting.filter(({ fault }) => fault === (only ?? fault));
    if (ending.length === 0) return `There is no ${only ?? 'fault'} to end.`;
    const lines = new Set<string>();
    for (const fault of ending) {
      lines.add(await fault.end());
      // One that could not be ended stays listed, so that the command can be repeated.
      this.lasting = this.lasting.filter((each) => each !== fault);
    }
    return [...lines, '', `Watch it:  ${STATUS}`].join('\n');
  }

  private async preempt(node: string | undefined, noticeMs: number): Promise<Report> {
    const { api, gke } = this.sandbox;
    if (this.provider === 'vpsie') {
      throw new UserError(
        'VPSie has no Spot machines. Start the sandbox with --provider gke to try a preemption.',
      );
    }
    const spot = gke.instances
      .filter(
        ({ group }) => group.pool.settings.config.spot || group.pool.settings.config.preemptible,
      )
      .map(({ name }) => name);
    const candidates = (await readyNodes(api)).filter(({ name }) => spot.includes(name));
    const { name, pods } = choose(candidates, node, 'Ready Spot node');
    gke.preempt(name, { noticeMs });
    const when = noticeMs > 0 ? `stops in ${formatDuration(noticeMs)}` : 'has stopped';
    return {
      did: `Preempted ${withPods(name, pods)}. Its VM ${when}.`,
      expect:
        'The autoscaler buys a machine for any pods that have no other room, and avoids that pool and zone for a while.',
      watch: WATCH_MACHINES,
    };
  }

  private stockOut(names: string[]): Report {
    const { sandbox } = this;
    const { vpsie, gke } = sandbox;
    const named = this.provider === 'gke' ? gkeCapacityNamed : vpsieSizeNamed;
    const soldOut = names.length
      ? names.map((name) => named(sandbox, name))
      : [everythingOn(sandbox)];
    for (const { sizeIds = [], onGke } of soldOut) {
      for (const id of sizeIds) vpsie.switches.sizes[id] = { outOfStock: true };
      if (onGke) gke.switches.shortages.push({ ...onGke, code: 'ZONE_RESOURCE_POOL_EXHAUSTED' });
    }
    const then = names.length ? 'buys the next best that the group allows' : 'the pods wait';
    return {
      did: `The cloud has run out of ${soldOut.map((each) => each.description).join(' and of ')}. Machines that are running stay.`,
      expect: `Scale a workload up. The autoscaler sets aside each offering that fails, and ${then}.`,
      watch: STATUS,
      end() {
        vpsie.switches.sizes = {};
        gke.switches.shortages = [];
        return 'Everything is in stock again. An offering that failed is tried again after its wait, which starts at 30 s.';
      },
    };
  }

  private async killNode(node: string | undefined): Promise<Report> {
    const { api, kubelets, vpsie } = this.sandbox;
    const { name, uid, pods } = choose(await readyNodes(api), node, 'Ready node');
    // Kubernetes would notice the silence only after 50 s, which is dull to watch.
    await kubelets.setReady(name, false);
    kubelets.stopNode(name);
    return {
      did: `Killed ${withPods(name, pods)}. It is NotReady, and its machine is still billed.`,
      expect:
        "The autoscaler replaces it after its group's disruption.repair.notReadyAfter, which is 5m by default. It waits while two or more nodes, and over a third of all, are NotReady.",
      watch: WATCH_MACHINES,
      async end() {
        // A Node outlives its machine on VPSie, and GKE may give its name to another.
        const isDeleted = vpsie.cloud.deletes.some(({ nodeName }) => nodeName === name);
        const now = await api.find<Node>(`${Path.nodes}/${name}`);
        if (isDeleted || now?.metadata.uid !== uid) return `${name} has already been removed.`;
        await kubelets.restartNode(name);
        return `${name} is Ready again.`;
      },
    };
  }

  private outage(): Report {
    const { vpsie, gke } = this.sandbox;
    const set = (isDown: boolean): void => {
      vpsie.switches.outage = isDown;
      gke.faultOfEveryCall = isDown ? 'unavailable' : undefined;
    };
    set(true);
    return {
      did: "The cloud's API now answers every call with 503. Machines that are running stay.",
      expect:
        'Scale a workload up or down. The autoscaler reports the failure and keeps trying, and catches up when the outage is over.',
      watch: STATUS,
      end() {
        set(false);
        return "The cloud's API answers again. The autoscaler notices at its next retry.";
      },
    };
  }

  private async killWorker(): Promise<Report> {
    const worker = this.sandbox.workers.at(-1);
    const hasEnded = worker && (await Promise.race([worker.exited, Promise.resolve(false)]));
    if (!worker || hasEnded) throw new UserError("The sandbox's worker is not running.");
    await worker.stop(0);
    return {
      did: `Killed the worker (process ${worker.pid}) with SIGKILL.`,
      expect:
        'Nothing is bought or removed until another worker starts. That one carries on with whatever was under way, and buys nothing twice.',
      watch: 'kubectl get pods,vpsienodes -A',
      end: async () => {
        const next = await this.sandbox.startWorker();
        await next.ready;
        return `Started another worker (process ${next.pid}). It takes over in about 15 s, when the dead one's Lease has run out.`;
      },
    };
  }
}

function withPods(name: string, pods: number): string {
  return `${name}, which ran ${pods} ${pods === 1 ? 'pod' : 'pods'}`;
}
