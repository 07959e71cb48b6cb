// A load whose rows say how many replicas a workload has from a time on.
import { inOrder, refuseTooManyPods, type Load, type Step } from './load.js';
import { wholeNumbersIn } from './numbers.js';
import { cellError, placeOf, type Layout, type Table } from './table.js';
import { timesIn } from './times.js';
import { workloadFinder } from './workload-names.js';

export const REPLICA_COUNTS: Layout = { required: ['time_s', 'workload', 'replicas'] };

type RowStep = Step & { line: number };

export function fromReplicaCounts(table: Table): Load {
  const { start, secondsOf } = timesIn(table, ['time_s']);
  const replicasOf = wholeNumbersIn(table, 'replicas');
  const stepsFor: Load['stepsFor'] = (workloads) => {
    const find = workloadFinder(workloads);
    const written = table.rows.map((row): RowStep => {
      const t = secondsOf(row, 'time_s');
      const name = row.cells.workload;
      const match = name ? find(name) : { advice: 'give namespace/name' };
      if ('advice' in match) throw cellError(table, row, 'workload', match.advice);
      return { t, workload: match.key, replicas: replicasOf(row), line: row.line };
    });
    const steps = inOrder(written);
    refuseTooManyPods(steps, workloads, (step) => placeOf(table, step));
    return { steps, notes: contradictions(table, steps) };
  };
  return { start, documents: [], stepsFor };
}

function contradictions(table: Table, steps: RowStep[]): string[] {
  const index = steps.findIndex(({ t, workload, replicas }, at) => {
    const next = steps[at + 1];
    return next?.t === t && next.workload === workload && next.replicas !== replicas;
  });
  if (index < 0) return [];
  const first = steps[index]!;
  const second = steps[index + 1]!;
  return [
    `${placeOf(table, second)}: line ${first.line} gives ${first.workload} other replicas at the same time. Of such rows, the last counts.`,
  ];
}
