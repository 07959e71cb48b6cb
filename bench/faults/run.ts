// One seeded run: real workers play every act while faults strike, and an auditor watches.
import { cp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { messageOf } from '../../core/errors.js';
import { Label } from '../../core/api/names.js';
import { MINUTE, SECOND } from '../../core/time.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import { Random } from '../planning/random.js';
import { inSandbox } from '../sandbox/rig.js';
import { ACTS, look, setTheStage, type Act, type Scene } from './acts.js';
import { Auditor } from './auditor.js';
import type { FaultyCloud } from './cloud.js';
import { Crew, tappedKubeconfig } from './crew.js';
import { armRandomFault, type Battlefield } from './faults.js';
import { faultyGke } from './gke.js';
import { findLeaks } from './leaks.js';
import { LEAN_CONTROL_PLANE } from './lean.js';
import { Neighbours } from './neighbours.js';
import { answerQuestion, rollAgain, takeBack } from './person.js';
import { nameKubeCall, Tripwires } from './tripwires.js';
import { Tap, type Answer, type Call, type Meddler } from './tap.js';
import { LEASE_RENEWAL, WORKER_TIMINGS } from './timings.js';
import { faultyVpsie } from './vpsie.js';

export interface RunOptions {
  seed: number;
  /** In place of the seed's faults and its neighbours. */
  arm?: (field: Battlefield, act: Act) => void;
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
  /** Each fault that struck, with its act. */
  struck: { act: string; fault: string }[];
  violations: string[];
}

/**
 * Counted from the act's start or its last fault, since each failed purchase doubles the wait
 * for the next. A size that failed four times waits 4 minutes, and a drain that was undone 3.
 */
const PATIENCE = 6 * MINUTE;
/** The longer nothing has changed, the less often a run looks. */
const LOOK = { soonest: SECOND / 2, latest: 3 * SECOND, shareOfLull: 0.2 };
const THINKING_TIME = 3 * SECOND;

/** Every third seed plays on GKE; VPSie has more ways to go wrong. */
export function runSeed(options: RunOptions): Promise<Outcome> {
  const provider = options.seed % 3 === 0 ? 'gke' : 'vpsie';
  const site = {
    gke: provider === 'gke',
    worker: false,
    bootSeconds: 0.5,
    ...LEAN_CONTROL_PLANE,
  };
  return inSandbox(site, async (sandbox) => {
    const cloud = provider === 'gke' ? faultyGke(sandbox) : faultyVpsie(sandbox);
    return { provider, ...(await new Run(sandbox, cloud, options).play()) };
  });
}

class Run {
  private readonly struck: Outcome['struck'] = [];
  private readonly lasting = new Set<Promise<unknown>>();
  private readonly tripwires = new Tripwires();
  private readonly neighbourWires = new Tripwires<Answer | undefined>();
  private readonly auditor: Auditor;
  private act = 'set-up';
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
    const { sandbox, cloud, auditor, struck } = this;
    const { seed, keepLogsIn } = this.options;
    const startedAt = Date.now();
    const kubeTap = await Tap.start(sandbox.api.connection, this.meddleWithKubernetes);
    const cloudTap = await Tap.start(cloud, this.meddleWithCloud);
    const crew = await this.crewBehind(kubeTap, cloudTap);
    try {
      await setTheStage(sandbox.api, cloud);
      await (
        await crew.hire()
      )?.ready;
      const { tripwires, note } = this;
      await this.playActs({
        sandbox,
        cloud,
        crew,
        kubeTap,
        tripwires,
        alone: pLimit(1),
        struck: note,
      });
    } catch (error) {
      auditor.violations.add(`${this.act}: ${messageOf(error)}`);
    } finally {
      crew.dismiss();
      await Promise.allSettled(this.lasting);
      kubeTap.stop();
      cloudTap.stop();
    }
    const violations = [...auditor.violations, ...crew.crashes.filter(isUnexplained)];
    if (violations.length > 0 && keepLogsIn) {
      await cp(sandbox.logDir, join(keepLogsIn, `seed-${seed}`), { recursive: true });
    }
    const seconds = Math.round((Date.now() - startedAt) / SECOND);
    return { seed, seconds, struck, violations };
  }

  private async crewBehind(kubeTap: Tap, cloudTap: Tap): Promise<Crew> {
    const { command } = this.sandbox.worker;
    const own = await readFile(command[command.indexOf('--kubeconfig') + 1] ?? '', 'utf8');
    const kubeconfig = await tappedKubeconfig(this.sandbox, own, kubeTap.url);
    const flags = await this.cloud.connect(cloudTap.url);
    const args = [...WORKER_TIMINGS, ...flags, `--kubeconfig=${kubeconfig}`];
    return new Crew(this.sandbox, { args, env: this.options.workerEnv });
  }

  private async playActs(field: Battlefield): Promise<void> {
    const { seed, arm } = this.options;
    const neighbours = new Neighbours(field, this.neighbourWires, seed);
    for (const [index, act] of ACTS.entries()) {
      this.act = act.name;
      // A stream for each fault, so that one's timing cannot change the choice of the next.
      const random = (fault: number): Random => new Random(seed * 100 + index * 10 + fault);
      if (arm) {
        await act.begin(this.sandbox.api, this.cloud);
        await act.release?.(this.sandbox.api);
        arm(field, act);
      } else {
        await neighbours.begin(act);
        for (const fault of [1, 2]) armRandomFault(field, random(fault), act.writes);
      }
      await this.settle(act);
      for (const leak of await findLeaks(this.sandbox, this.cloud.secrets())) {
        this.auditor.violations.add(leak);
      }
      if (this.auditor.violations.size > 0) return;
    }
  }

  private async settle(act: Act): Promise<void> {
    let amiss: string[] = [];
    let changedAt = Date.now();
    this.disturbedAt = changedAt;
    const isSettled = async (): Promise<boolean> => {
      const lull = Date.now() - changedAt;
      await sleep(Math.min(LOOK.soonest + lull * LOOK.shareOfLull, LOOK.latest));
      const scene = await look(this.sandbox.api);
      await this.attendTo(scene, lull);
      const now = act.isOver(scene) ? await this.auditor.looseEnds(scene) : describe(scene);
      if (String(now) !== String(amiss)) {
        changedAt = Date.now();
        this.options.trace?.([act.name, ...now].join('\n  '));
      }
      amiss = now;
      if (amiss.length > 0 || this.lasting.size > 0) return this.auditor.violations.size > 0;
      this.tripwires.clear();
      return true;
    };
    while (!(await isSettled().catch(() => false))) {
      if (Date.now() - this.disturbedAt > PATIENCE) {
        throw new Error(`it never settled\n    ${amiss.join('\n    ')}`);
      }
    }
  }

  /** The person is slow, so that a worker has the time to act on a question that is still open. */
  private async attendTo(scene: Scene, lull: number): Promise<void> {
    const [{ api }, books] = [this.sandbox, this.cloud.books()];
    await takeBack(api, books, scene);
    if (lull <= THINKING_TIME) return;
    const answer =
      (await answerQuestion(api, books, scene)) ?? (await rollAgain(this.sandbox, scene));
    if (answer) this.options.trace?.(answer);
  }

  private readonly note = (fault: string, lasting?: Promise<unknown>): void => {
    this.struck.push({ act: this.act, fault });
    this.disturbedAt = Date.now();
    this.options.trace?.(fault);
    if (!lasting) return;
    const tracked = lasting
      .catch((error: unknown) => this.auditor.violations.add(`${fault}: ${messageOf(error)}`))
      .finally(() => this.lasting.delete(tracked));
    this.lasting.add(tracked);
  };

  private readonly meddleWithKubernetes: Meddler = (call, pass) => {
    return this.relay(nameKubeCall(call), call, pass);
  };

  private readonly meddleWithCloud: Meddler = async (call, pass) => {
    const answer = await this.relay(this.cloud.name(call), call, pass);
    this.auditor.count(call, answer);
    return answer;
  };

  private relay(
    name: string,
    call: Call,
    pass: () => Promise<Answer>,
  ): Promise<Answer | undefined> {
    return this.neighbourWires.cross(name, () =>
      this.tripwires.cross(name, () => this.auditor.witness(name, call, pass)),
    );
  }
}

/** A worker that cannot reach what it needs at its start says so in one line, and exits. */
function isUnexplained(lastLine: string): boolean {
  return !lastLine.startsWith('error: ');
}

function describe({ group, records, nodes, pods }: Scene): string[] {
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
