// Times the `savings` command, from its start to its last byte, on a dump of a large cluster.
import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { monotonicNow } from '../../adapters/clock.js';
import type { Savings } from '../../core/savings/savings.js';
import { SECOND } from '../../core/time.js';
import { print, verdict } from '../planning/report.js';
import { largeDump } from './cluster.js';

const MAIN = fileURLToPath(new URL('../../cli/main.js', import.meta.url));
const NODE_COUNTS = [30, 100, 1000];
const PODS_A_NODE = 30;
const TARGET_SECONDS = 15;
/** Node cannot ask for a child's processor time, so the child reports its own as it ends. */
const REPORT_CPU = `data:text/javascript,process.on('exit', () => {
  const { user, system } = process.cpuUsage();
  console.error('cpu ' + (user + system) / 1e6);
})`;

export async function runSavingsBenchmark(): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'savings-'));
  const rows: string[][] = [];
  try {
    for (const nodes of NODE_COUNTS) rows.push(await measure(nodes, join(folder, 'dump.json')));
  } finally {
    await rm(folder, { recursive: true });
  }
  const head = [
    'Nodes',
    'Pods',
    'Now',
    'After',
    'With Spot',
    'Progress lines',
    'CPU seconds',
    'Seconds',
  ];
  print('savings, on a dump', [...head, `Under ${TARGET_SECONDS} s`], rows);
}

async function measure(nodes: number, file: string): Promise<string[]> {
  const pods = nodes * PODS_A_NODE;
  await writeFile(file, JSON.stringify(largeDump(nodes, pods), null, 4));
  const words = ['--import', REPORT_CPU, MAIN, 'savings', '-f', file, '-o', 'json'];
  const startedAt = monotonicNow();
  const { stdout, stderr } = await promisify(execFile)(process.execPath, words);
  const seconds = (monotonicNow() - startedAt) / SECOND;
  const { now, after, withSpot = after } = (JSON.parse(stdout) as Savings).monthlyCost;
  const progressLines = stderr.match(/^Estimating/gm)?.length ?? 0;
  return [
    ...[nodes, pods, now, after, withSpot, progressLines].map((figure) => figure.toFixed(0)),
    Number(/^cpu (.+)/m.exec(stderr)?.[1]).toFixed(1),
    seconds.toFixed(1),
    verdict(seconds < TARGET_SECONDS),
  ];
}
