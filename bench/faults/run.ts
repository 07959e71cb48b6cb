// One seeded run: real workers go through every stage while faults are injected and checked for.
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { messageOf } from '../../core/errors.js';
import { Label } from '../../core/api/names.js';
import { MINUTE, SECOND } from '../../core/time.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import { Random } from '../planning/random.js';
import { inSandbox } from '../sandbox/rig.js';
import { STAGES, look, setUpCluster, type Stage, type Snapshot } from './stages.js';
import { Auditor } from './auditor.js';
import type { FaultyCloud } from './cloud.js';
import { WorkerPool, proxiedKubeconfig } from './worker-pool.js';
import { armPoolFaults, armRandomFault, type Environment } from './faults.js';
import { faultyGke } from './gke.js';
import { findLeaks } from './leaks.js';
import { Neighbours } from './neighbours.js';
import { answerQuestion, rollAgain, takeBack } from './person.js';
import { nameKubeCall, Injector } from './injector.js';
import { FaultProxy, type Answer, type Call } from './proxy.js';
import { LEAN_CONTROL_PLANE, LEASE_RENEWAL, WORKER_TIMINGS } from './settings.js';
import { faultyVpsie } from './vpsie.js';

interface RunOptions {
  seed: number;
  /** Arms a stage's faults, in place of the seed's faults and its neighbours. */
  arm?: (environment: Environment, stage: Stage) => void;
  workerEnv?: Record<string, string>;
  /** Where a failed run's logs are copied. */
  keepLogsIn?: string;
  /** Hears of each fault, and of what the run is waiting for whenever that changes. */
  trace?: (news: string) => void;
}

export interface Outcome {
  seed: number;
  provider: string;
  seconds: number;
  /** Each fault that struck, with its stage. */
  struck: { stage: string; fault: string }[];
  violations: string[];
}

/**
 * Counted from the stage's start or its last fault, since each failed purchase doubles the wait
 * for the next. A size that failed four times waits 4 minutes, and a drain that was undone 3.
 */
const PATIENCE = 6 * MINUTE;
/** The longer nothing has changed, the less often a run looks. */
const LOOK = { soonest: SECOND / 2, latest: 3 * SECOND, shareOfLull: 0.2 };
const THINKING_TIME = 3 * SECOND;

/** Every third seed plays on GKE; VPSie has more ways to go wrong. Half of those create their pools. */
export function runSeed(options: RunOptions): Promise<Outcome> {
  const provider = options.seed % 3 === 0 ? 'gke' : 'vpsie';
  const setup = { gke: provider === 'gke', worker: false, bootSeconds: 0.5 };
  return inSandbox({ ...setup, ...LEAN_CONTROL_PLANE }, async (sandbox) => {
    const ownPools = options.seed % 6 === 0;
    const cloud = provider === 'gke' ? faultyGke(sandbox, { ownPools }) : faultyVpsie(sandbox);
    return {
      provider: ownPools ? 'gke with its own pools' : provider,
      ...(await new Run(sandbox, cloud, options).play()),
    };
  });
}

class Run {
  private readonly struck: Outcome['struck'] = [];
  private readonly lasting = new Set<Promise<unknown>>();
  private readonly injector = new Injector();
  private readonly neighbourInjector = new Injector();
  private readonly auditor: Auditor;
  private stage = 'set-up';
  private disturbedAt = 0;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly cloud: FaultyCloud,
    private readonly options: RunOptions,
  ) {
    Object.assign(sandbox.kubelets.switches, { leaseEveryMs: LEASE_RENEWAL, readyAfterMs: 200 });
    this.auditor = new Auditor(sandbox.api, cloud, cloud.someoneAdds(0));
  }

  async play(): Promise<Omit<Outcome, 'provider'>> {
    const { sandbox, cloud, auditor, injector, struck } = this;
    const { seed, keepLogsIn, workerEnv } = this.options;
    const startedAt = Date.now();
    const kubeProxy = await FaultProxy.start(sandbox.api.connection, (call, pass) =>
      this.relay(nameKubeCall(call), call, pass),
    );
    const cloudProxy = await FaultProxy.start(cloud, async (call, pass) => {
      const answer = await this.relay(cloud.name(call), call, pass);
      auditor.count(call, answer);
      return answer;
    });
    const kubeconfig = await proxiedKubeconfig(sandbox, kubeProxy.url);
    const flags = await cloud.connect(cloudProxy.url);
    const args = [...WORKER_TIMINGS, ...flags, `--kubeconfig=${kubeconfig}`];
    const workerPool = new WorkerPool(sandbox, { args, env: workerEnv });
    try {
      await setUpCluster(sandbox.api, cloud);
      const worker = await workerPool.start();
      await worker?.ready;
      const parts = { sandbox, cloud, workerPool, kubeProxy, injector };
      await this.runStages({ ...parts, alone: pLimit(1), struck: this.note });
    } catch (error) {
      auditor.violations.add(`${this.stage}: ${messageOf(error)}`);
    } finally {
      workerPool.stop();
      await Promise.allSettled(this.lasting);
      kubeProxy.stop();
      cloudProxy.stop();
    }
    const violations = [...auditor.violations, ...workerPool.crashes.filter(isUnexplained)];
    if (violations.length > 0 && keepLogsIn) {
      await cp(sandbox.logDir, join(keepLogsIn, `seed-${seed}`), { recursive: true });
    }
    const seconds = Math.round((Date.now() - startedAt) / SECOND);
    return { seed, seconds, struck, violations };
  }

  private async runStages(environment: Environment): Promise<void> {
    const { seed, arm } = this.options;
    const neighbours = new Neighbours(environment, this.neighbourInjector, seed);
    for (const [index, stage] of STAGES.entries()) {
      this.stage = stage.name;
      // A stream for each fault, so that one's timing cannot change the choice of the next.
      const random = (fault: number): Random => new Random(seed * 100 + index * 10 + fault);
      if (arm) {
        await stage.begin(this.sandbox.api, this.cloud);
        await stage.release?.(this.sandbox.api);
        arm(environment, stage);
      } else {
        await neighbours.begin(stage);
        for (const fault of [1, 2]) armRandomFault(environment, random(fault), stage.writes);
        if (this.cloud.pools) armPoolFaults(environment, random(3), stage.poolWrites);
      }
      await this.settle(stage);
      for (const leak of await findLeaks(this.sandbox, this.cloud.secrets())) {
        this.auditor.violations.add(leak);
      }
      if (this.auditor.violations.size > 0) return;
    }
  }

  private async settle(stage: Stage): Promise<void> {
    let problems: string[] = [];
    let changedAt = Date.now();
    this.disturbedAt = changedAt;
    const isSettled = async (): Promise<boolean> => {
      const lull = Date.now() - changedAt;
      await sleep(Math.min(LOOK.soonest + lull * LOOK.shareOfLull, LOOK.latest));
      const snapshot = await look(this.sandbox.api);
      await this.attendTo(snapshot, lull);
      const now = stage.isOver(snapshot)
        ? await this.auditor.problemsIn(snapshot)
        : describe(snapshot);
      if (String(now) !== String(problems)) {
        changedAt = Date.now();
        this.options.trace?.([stage.name, ...now].join('\n  '));
      }
      problems = now;
      if (problems.length > 0 || this.lasting.size > 0) return this.auditor.violations.size > 0;
      this.injector.clear();
      return true;
    };
    while (!(await isSettled().catch(() => false))) {
      if (Date.now() - this.disturbedAt > PATIENCE) {
        throw new Error(`it never settled\n    ${problems.join('\n    ')}`);
      }
    }
  }

  /** The person is slow, so that a worker has the time to act on a question that is still open. */
  private async attendTo(snapshot: Snapshot, lull: number): Promise<void> {
    const { api } = this.sandbox;
    const machines = this.cloud.machines();
    await takeBack(api, machines, snapshot);
    if (lull <= THINKING_TIME) return;
    const answer =
      (await answerQuestion(api, machines, snapshot)) ?? (await rollAgain(this.sandbox, snapshot));
    if (answer) this.options.trace?.(answer);
  }

  private readonly note = (fault: string, lasting?: Promise<unknown>): void => {
    this.struck.push({ stage: this.stage, fault });
    this.disturbedAt = Date.now();
    this.options.trace?.(fault);
    if (!lasting) return;
    const tracked = lasting
      .catch((error: unknown) => this.auditor.violations.add(`${fault}: ${messageOf(error)}`))
      .finally(() => this.lasting.delete(tracked));
    this.lasting.add(tracked);
  };

  private relay(
    name: string,
    call: Call,
    pass: () => Promise<Answer>,
  ): Promise<Answer | undefined> {
    return this.neighbourInjector.intercept(name, () =>
      this.injector.intercept(name, () => this.auditor.observe(name, call, pass)),
    );
  }
}

/** A worker that cannot reach what it needs at its start says so in one line, and exits. */
function isUnexplained(lastLine: string): boolean {
  return !lastLine.startsWith('error: ');
}

function describe({ group, records, nodes, pods }: Snapshot): string[] {
  return [
    `rollout: ${group?.status?.rollout?.phase}`,
    ...records.map(({ metadata, status = {} }) => {
      const { phase, request, nodeName, doubt, verdict, lastError } = status;
      const facts = [phase, request?.outcome, nodeName, doubt?.reason, verdict?.code, lastError];
      return [metadata.name, ...facts].join(' | ');
    }),
    ...nodes.map(({ metadata }) => `${metadata.name} of ${metadata.labels?.[Label.vpsieNode]}`),
    ...pods.map(
      ({ metadata, spec, status }) => `${metadata.name} ${status?.phase} ${spec?.nodeName}`,
    ),
  ];
}
