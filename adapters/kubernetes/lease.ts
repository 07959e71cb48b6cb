import { messageOf } from '../../core/errors.js';
import { Annotation, API_GROUP, keyOf, type ObjectName } from '../../core/api/names.js';
import type { KubeObject } from '../../core/api/object.js';
import { SECOND } from '../../core/time.js';
import { pause, unlessAborted } from '../abort.js';
import type { Logger } from '../telemetry/logger.js';
import { isStatus, type KubeClient } from './client.js';
import { Resource } from './paths.js';

export interface Lease extends KubeObject {
  spec?: {
    holderIdentity?: string;
    leaseDurationSeconds?: number;
    acquireTime?: string;
    renewTime?: string;
    leaseTransitions?: number;
  };
}

interface ElectionOptions {
  lease: ObjectName;
  identity: string;
  log: Logger;
  /** How long others wait for a silent leader. Every other interval follows from it. */
  seconds?: number;
  /** Leads only while no ordinary replica wants to. */
  standby?: boolean;
}

/** A standby that leads sets this to `offered`, and an ordinary replica answers `requested`. */
const HANDOVER = `${API_GROUP}/handover`;
/** How long a standby leaves a free lease to a replica that is restarting, in lease durations. */
const STANDBY_WAIT = 1.5;

/** Leader election through a Lease. It follows client-go's rules, so the two can share a Lease. */
export class LeaderElection {
  private readonly seconds: number;
  /** When we last saw the Lease change, by our own clock, since the holder's may be wrong. */
  private seen?: { version?: string; at: number };
  private renewedAt = -Infinity;
  private freeSince?: number;
  private term?: AbortController;
  private lastLogged?: string;

  constructor(
    private readonly kube: KubeClient,
    private readonly options: ElectionOptions,
  ) {
    this.seconds = options.seconds ?? 10;
  }

  /** Read from the clock, so that it is right even in a process that has just been unfrozen. */
  get held(): boolean {
    return this.timeLeft() > 0;
  }

  /**
   * Calls `lead` each time the lease is won, with a signal for when it is lost or `until` aborts.
   * The lease is kept until `lead` has ended, and is then released.
   */
  async run(lead: (term: AbortSignal) => Promise<void>, until: AbortSignal): Promise<void> {
    while (!until.aborted) {
      if (await this.tryToHold()) await this.leadUntilLost(lead, until);
      // Poll often, because nothing scales between a release and the next leader.
      await pause(this.share(0.025), until);
    }
  }

  private async leadUntilLost(
    lead: (term: AbortSignal) => Promise<void>,
    until: AbortSignal,
  ): Promise<void> {
    const term = (this.term = new AbortController());
    const ended = new AbortController();
    const endTerm = (): void => term.abort();
    until.addEventListener('abort', endTerm);
    this.logOnce('info', 'Became the leader');
    const renewing = this.keepRenewing(ended.signal).finally(endTerm);
    try {
      if (!until.aborted) await lead(term.signal);
    } finally {
      until.removeEventListener('abort', endTerm);
      ended.abort();
      await renewing;
      await this.release();
    }
  }

  private async keepRenewing(ended: AbortSignal): Promise<void> {
    let renewed = true;
    while (this.held) {
      await pause(Math.min(this.share(renewed ? 0.2 : 0.02), this.timeLeft()), ended);
      if (ended.aborted) return;
      // The timeout is short enough to retry on another connection before the lease expires.
      const timeout = Math.min(this.share(0.3), this.timeLeft());
      renewed = timeout > 0 && (await this.tryToHold(timeout));
    }
    this.logOnce('warn', 'Lost the lease');
  }

  private async tryToHold(timeout = this.share(0.5)): Promise<boolean> {
    const began = performance.now();
    try {
      const won = await unlessAborted(this.claim(), AbortSignal.timeout(Math.ceil(timeout)));
      this.renewedAt = won ? began : -Infinity;
      return won;
    } catch (error) {
      const lostRace = isStatus(error, 409);
      if (!lostRace) this.logOnce('warn', `Could not take or renew the lease: ${messageOf(error)}`);
      return false;
    }
  }

  private async claim(): Promise<boolean> {
    const { identity, lease: name, standby } = this.options;
    const lease = await this.kube.get<Lease>(Resource.leases, name);
    if (lease && this.isHeldByAnother(lease)) {
      this.logOnce('info', `Standing by: ${lease.spec?.holderIdentity} is the leader`);
      this.freeSince = undefined;
      if (!standby && handoverOf(lease) === 'offered') {
        await this.kube.replace<Lease>(Resource.leases, withHandover(lease, 'requested'));
      }
      return false;
    }
    const { holderIdentity, leaseTransitions = -1 } = lease?.spec ?? {};
    const isOurs = holderIdentity === identity;
    if (standby && !isOurs && !this.hasWaited()) return false;
    if (lease && isOurs && handoverOf(lease) === 'requested') {
      this.logOnce('info', 'Handing the lease over to a replica that is not a standby');
      this.term?.abort();
    }
    const now = microTime();
    const spec = {
      ...lease?.spec,
      ...(!isOurs && { acquireTime: now, leaseTransitions: leaseTransitions + 1 }),
      holderIdentity: identity,
      leaseDurationSeconds: this.seconds,
      renewTime: now,
    };
    const metadata = { ...name, annotations: { [Annotation.createdBy]: 'vpsie-autoscaler' } };
    const renewed = { ...(lease ?? { metadata }), spec };
    const held = isOurs ? renewed : withHandover(renewed, standby ? 'offered' : undefined);
    if (lease) await this.kube.replace<Lease>(Resource.leases, held);
    else await this.kube.create<Lease>(Resource.leases, held);
    this.freeSince = undefined;
    return true;
  }

  private hasWaited(): boolean {
    this.freeSince ??= performance.now();
    return performance.now() - this.freeSince >= this.share(STANDBY_WAIT);
  }

  private isHeldByAnother({ metadata, spec = {} }: Lease): boolean {
    if (!spec.holderIdentity || spec.holderIdentity === this.options.identity) return false;
    if (!this.seen || this.seen.version !== metadata.resourceVersion) {
      this.seen = { version: metadata.resourceVersion, at: performance.now() };
    }
    return performance.now() - this.seen.at < (spec.leaseDurationSeconds ?? this.seconds) * SECOND;
  }

  private async release(): Promise<void> {
    this.renewedAt = -Infinity;
    const giveUp = async (): Promise<void> => {
      const lease = await this.kube.get<Lease>(Resource.leases, this.options.lease);
      if (lease?.spec?.holderIdentity !== this.options.identity) return;
      const spec = { ...lease.spec, holderIdentity: '', leaseDurationSeconds: 1 };
      await this.kube.replace<Lease>(Resource.leases, { ...lease, spec });
      this.logOnce('info', 'Released the lease');
    };
    await unlessAborted(giveUp(), AbortSignal.timeout(3 * SECOND)).catch((error) =>
      this.logOnce('warn', `Could not release the lease, so it will run out: ${messageOf(error)}`),
    );
  }

  /** The leader stops well before the lease expires, so that two leaders never overlap. */
  private timeLeft(): number {
    return this.renewedAt + this.share(0.7) - performance.now();
  }

  private share(fraction: number): number {
    return this.seconds * SECOND * fraction;
  }

  private logOnce(level: 'info' | 'warn', message: string): void {
    const { log, lease, identity } = this.options;
    if (message !== this.lastLogged) log[level]({ lease: keyOf(lease), identity }, message);
    this.lastLogged = message;
  }
}

function handoverOf({ metadata }: Lease): string | undefined {
  return metadata.annotations?.[HANDOVER];
}

function withHandover(lease: Lease, state: 'offered' | 'requested' | undefined): Lease {
  const annotations = { ...lease.metadata.annotations };
  if (state) annotations[HANDOVER] = state;
  else delete annotations[HANDOVER];
  return { ...lease, metadata: { ...lease.metadata, annotations } };
}

/** A Lease's times must have exactly six decimals. */
function microTime(): string {
  return new Date().toISOString().replace('Z', '000Z');
}
