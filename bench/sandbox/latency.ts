// From a pod's Unschedulable mark to the request that reaches the provider.
import { groupBy, sumOf } from '../../core/collections.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import { until } from '../../sandbox/until.js';
import { print, verdict } from '../planning/report.js';
import { PodLog } from './pod-log.js';
import {
  addGroup,
  burst,
  inSandbox,
  percentile,
  requestedBy,
  rest,
  untilGroupsAreSeen,
} from './rig.js';

const BURSTS = [1, 10, 50, 200];
const ROUNDS = 3;
const TARGET_MS = 1500;

interface Round {
  pods: number;
  machines: number;
  plans: number;
  /** From the first mark to the last. */
  markingMs: number;
  /** From the last mark to the last request, the 500 ms of quiet included. */
  buyingMs: number;
  /** For each pod: to the burst's first request, and to the request for its own machine. */
  toFirst: number[];
  toOwn: number[];
}

export async function runLatencyBenchmark(): Promise<void> {
  const rounds = await inSandbox({}, measureRounds);
  print(
    `From a pod's Unschedulable mark to the provider request, in ms, over the pods of ${ROUNDS} ` +
      'rounds. A burst is one new Deployment of 500m pods; the cluster keeps every earlier one. ' +
      "Marking is the scheduler's time from the first mark to the last; buying is ours, from " +
      "there to the last request. First is to the burst's first request; own is to the one for " +
      "the pod's machine. " +
      `Target: p95 at most ${TARGET_MS}, to its own.`,
    [
      'Pods',
      'Machines',
      'Plans',
      'Marking',
      'Buying',
      'First p50',
      'p95',
      'Own p50',
      'p95',
      'Target',
    ],
    [...groupBy(rounds, ({ pods }) => pods).values()].map(toRow),
  );
}

async function measureRounds(sandbox: Sandbox): Promise<Round[]> {
  const log = await PodLog.start(sandbox.api);
  const bursts = Array.from({ length: ROUNDS }, (_, round) =>
    BURSTS.map((pods) => ({ name: `burst-${pods}-${round}`, pods })),
  ).flat();
  for (const { name } of bursts) await addGroup(sandbox, name);
  await untilGroupsAreSeen(sandbox);
  const rounds: Round[] = [];
  for (const each of bursts) rounds.push(await measureRound(sandbox, log, each));
  return rounds;
}

async function measureRound(
  sandbox: Sandbox,
  log: PodLog,
  { name, pods }: { name: string; pods: number },
): Promise<Round> {
  await rest();
  const { adds } = sandbox.vpsie.cloud;
  const earlier = adds.length;
  await sandbox.api.apply(burst(name, pods));
  await until(`the pods of ${name} to be placed`, () => log.placed(name) === pods);
  const records = await requestedBy(sandbox, name);
  const requests = adds.slice(earlier).map(({ at }) => at);
  const marks = log.marks(name);
  const places = placesInOrder(records, requests);
  return {
    pods,
    machines: requests.length,
    plans: new Set(records.map(({ spec }) => spec.grant?.plan)).size,
    markingMs: marks.at(-1)! - marks[0]!,
    buyingMs: requests.at(-1)! - marks.at(-1)!,
    toFirst: marks.map((mark) => Math.max(0, requests[0]! - mark)),
    toOwn: marks.map((mark, index) => Math.max(0, (places[index] ?? requests.at(-1)!) - mark)),
  };
}

/**
 * For each place that was bought, when its machine's request arrived. A burst's pods are alike,
 * so the oldest pod is given the first place.
 */
function placesInOrder(records: VpsieNode[], requests: number[]): number[] {
  return records.flatMap(({ spec }, index) => {
    const places = sumOf(spec.grant?.pods ?? [], ({ count }) => count);
    return Array<number>(places).fill(requests[index] ?? requests.at(-1)!);
  });
}

function toRow(rounds: Round[]): string[] {
  const each = (pick: (round: Round) => number): string => rounds.map(pick).join(', ');
  const toFirst = rounds.flatMap((round) => round.toFirst);
  const toOwn = rounds.flatMap((round) => round.toOwn);
  return [
    String(rounds[0]?.pods),
    each(({ machines }) => machines),
    each(({ plans }) => plans),
    each(({ markingMs }) => markingMs),
    each(({ buyingMs }) => buyingMs),
    ...[toFirst, toOwn].flatMap((ms) => [0.5, 0.95].map((share) => String(percentile(ms, share)))),
    verdict(percentile(toOwn, 0.95) <= TARGET_MS),
  ];
}
