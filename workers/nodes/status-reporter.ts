// The leader keeps its status ConfigMap true, for the commands that people run elsewhere.
import { readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { catalogueOf } from '../../activities/nodes/world.js';
import { pause } from '../../adapters/abort.js';
import { ACCOUNT, loadKubeconfig } from '../../adapters/kubernetes/kubeconfig.js';
import {
  readWorkerStatus,
  writeWorkerStatus,
  type Catalogues,
  type WorkerStatus,
} from '../../adapters/kubernetes/worker-status.js';
import { loadCredentials } from '../../adapters/temporal/credentials.js';
import { keyOf } from '../../core/api/names.js';
import { digest } from '../../core/digest.js';
import { messageOf } from '../../core/errors.js';
import { withTerm } from '../../core/history/gaps.js';
import { MINUTE, SECOND } from '../../core/time.js';
import type { WorkerContext } from '../feature.js';
import type { WorkerOptions } from '../options.js';
import { version } from '../version.js';
import type { Sources } from './sources.js';

const LOOK_PERIOD = 30 * SECOND;
/** No watch says when a provider answers again. */
const LOOK_PERIOD_IN_TROUBLE = 3 * SECOND;
const QUIET_PERIOD = SECOND / 4;
/** It is written this often even if nothing has changed, in case someone has deleted it. */
const REWRITE_PERIOD = 10 * MINUTE;

export class StatusReporter {
  private changed = new AbortController();

  constructor(
    private readonly context: WorkerContext,
    private readonly sources: Sources,
  ) {
    sources.clouds.onChange(() => this.changed.abort());
    sources.cache.groups.onChange((before, after) => {
      if (before?.metadata.generation !== after?.metadata.generation) this.changed.abort();
    });
  }

  /** Runs for as long as this replica leads. */
  async run(temporalAddress: string, until: AbortSignal): Promise<void> {
    const { kube, options, log } = this.context;
    const namespace = options.vpsieSecretNamespace;
    const ledSince = Date.now();
    const wake = (): void => this.changed.abort();
    until.addEventListener('abort', wake);
    let worker: Omit<WorkerStatus, 'catalogues'> | undefined;
    let written = { print: '', at: 0 };
    let hasWarned = false;
    while (!until.aborted) {
      this.changed = new AbortController();
      const catalogues = await this.catalogues();
      try {
        worker ??= await this.describeWorker(temporalAddress, ledSince);
        const print = digest(JSON.stringify(catalogues));
        const isDue = print !== written.print || Date.now() > written.at + REWRITE_PERIOD;
        if (isDue && !until.aborted) {
          await writeWorkerStatus(kube, namespace, { ...worker, catalogues });
          written = { print, at: Date.now() };
        }
        hasWarned = false;
      } catch (error) {
        const effect = "Commands will need the worker's flags, as its status cannot be written";
        if (!hasWarned && !until.aborted) log.warn(`${effect}: ${messageOf(error)}`);
        hasWarned = true;
      }
      const isInTrouble = Object.values(catalogues).some((one) => 'error' in one);
      await pause(isInTrouble ? LOOK_PERIOD_IN_TROUBLE : LOOK_PERIOD, this.changed.signal);
      await pause(QUIET_PERIOD, until);
    }
  }

  /** The providers answer from their caches, which the leader keeps fresh anyway. */
  private async catalogues(): Promise<Catalogues> {
    const entries = this.sources.cache.groups
      .all()
      .map(async (group) => [keyOf(group.metadata), await catalogueOf(this.sources, group)]);
    return Object.fromEntries(await Promise.all(entries)) as Catalogues;
  }

  private async describeWorker(
    address: string,
    ledSince: number,
  ): Promise<Omit<WorkerStatus, 'catalogues'>> {
    const { kube, options } = this.context;
    const before = await readWorkerStatus(kube, options.vpsieSecretNamespace);
    const isEmbedded = !options.temporal.address;
    const isStandby = isEmbedded && options.leaderElectionStandby;
    const { tls, apiKey } = isEmbedded ? { tls: false } : loadCredentials(options.temporal);
    const { namespace } = options.temporal;
    return {
      version: version(),
      host: hostname(),
      podNamespace: podNamespace(options),
      flags: options.sharedFlags,
      temporal: { address, namespace, isEmbedded, isSecured: Boolean(tls || apiKey) },
      standbyTerms: withTerm(before?.standbyTerms ?? [], { isStandby, since: ledSince }),
    };
  }
}

function podNamespace({ kubeconfig, context }: WorkerOptions): string | undefined {
  const { source } = loadKubeconfig({ path: kubeconfig, context });
  return source === 'in-cluster' ? readFileSync(`${ACCOUNT}/namespace`, 'utf8').trim() : undefined;
}
