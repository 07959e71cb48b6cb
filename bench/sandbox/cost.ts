// The bill once the real scheduler has placed every pod of a packing case.
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sumOf } from '../../core/collections.js';
import { MINUTE, SECOND } from '../../core/time.js';
import type { Manifest } from '../../sandbox/objects.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import { until } from '../../sandbox/until.js';
import { bestKnownCost } from '../planning/best-known.js';
import {
  CASE_KINDS,
  packingCase,
  readCases,
  worldOf,
  type PlanningCase,
} from '../planning/cases.js';
import { firstFitDecreasing } from '../planning/first-fit.js';
import { print, verdict } from '../planning/report.js';
import { PodLog } from './pod-log.js';
import { inSandbox, recordsOf, rest, untilGroupsAreSeen } from './rig.js';

const TARGET = 1.03;
/** Real machines take minutes, so a plan's requests are all out before its first Node comes. */
const BOOT_SECONDS = 10;
/** Workers register bare, and a real one takes about this long to get its network and be Ready. */
const READY_AFTER = 10 * SECOND;
const PATIENCE = 4 * MINUTE;

/** What is in the cluster before the other comes. */
type First = 'pods' | 'group';

interface Bill {
  cost: number;
  machines: number;
  rounds: number;
  unplaced: number;
  seconds: number;
}

export async function runSandboxCostBenchmark({ casesDir }: { casesDir?: string }): Promise<void> {
  const cases = casesDir ? await readCases(casesDir) : CASE_KINDS.map((k) => packingCase(k, 1));
  const rows: string[][] = [];
  for (const each of cases) {
    for (const first of ['pods', 'group'] as const) {
      rows.push(toRow(each, first, await billFor(each, first)));
      console.error(`Done: ${rows.at(-1)?.join('  ')}`);
    }
  }
  print(
    'Billed once the real scheduler has placed every pod. Either the pods are all pending when ' +
      'the NodeGroup is applied, or the group is there and the Deployments are applied together. ' +
      `The provider states each size's allocatable; a node is Ready ${READY_AFTER / SECOND} s after it registers. ` +
      `Target: at most ${TARGET} x best known, in one round. Best known comes with the case, or ` +
      "(*) is the planner's own after a long search. FFD is a plan only.",
    ['Case', 'First', 'Machines', 'Cost', '/ best', 'Rounds', 'Left', 's', 'FFD / best', 'Target'],
    rows,
  );
}

async function billFor(each: PlanningCase, first: First): Promise<Bill> {
  const folder = await mkdtemp(join(tmpdir(), 'vpsie-autoscaler-bench-'));
  try {
    const offerings = join(folder, 'offerings.json');
    await writeFile(offerings, JSON.stringify(each.sizes));
    return await inSandbox({ offerings, bootSeconds: BOOT_SECONDS }, (sandbox) =>
      buy(sandbox, each, first),
    );
  } finally {
    await rm(folder, { recursive: true });
  }
}

async function buy(sandbox: Sandbox, each: PlanningCase, first: First): Promise<Bill> {
  const { api, vpsie } = sandbox;
  sandbox.kubelets.switches.readyAfterMs = READY_AFTER;
  const log = await PodLog.start(api);
  const apply = async (kind: string): Promise<void> => {
    const manifests = each.manifests.filter((manifest) => manifest.kind === kind);
    for (const manifest of manifests) await api.apply(manifest as Manifest);
  };
  const pods = worldOf(each).cluster.pods.length;

  await apply('DaemonSet');
  await apply(first === 'pods' ? 'Deployment' : 'NodeGroup');
  if (first === 'group') await untilGroupsAreSeen(sandbox);
  else await until('every pod to be pending', () => log.marks().length === pods);
  await rest();
  const start = Date.now();
  await apply(first === 'pods' ? 'NodeGroup' : 'Deployment');
  // Pods that are never placed are a result to report, in the column Left.
  await until('every pod to be placed', () => log.placed() === pods, PATIENCE).catch(() => {});
  const seconds = (Date.now() - start) / SECOND;

  // A purchase that was decided just before the last pod was placed is billed too.
  await rest();
  const records = await recordsOf(sandbox);
  return {
    cost: sumOf(vpsie.billed(), ({ monthlyPrice }) => monthlyPrice),
    machines: vpsie.billed().length,
    rounds: new Set(records.map(({ spec }) => spec.grant?.plan)).size,
    unplaced: pods - log.placed(),
    seconds,
  };
}

function toRow(each: PlanningCase, first: First, bill: Bill): string[] {
  const { cost, machines, rounds, unplaced, seconds } = bill;
  const best = bestKnownCost(each);
  return [
    each.bestKnown ? each.name : `${each.name} *`,
    first,
    String(machines),
    cost.toFixed(2),
    (cost / best).toFixed(3),
    String(rounds),
    String(unplaced),
    seconds.toFixed(0),
    (firstFitDecreasing(worldOf(each)).monthlyCost / best).toFixed(3),
    verdict(cost <= TARGET * best && rounds === 1 && unplaced === 0),
  ];
}
