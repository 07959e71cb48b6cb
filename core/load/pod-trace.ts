// A load whose rows are single pods with lifetimes.
import { keyOf } from '../api/names.js';
import { UserError } from '../errors.js';
import type { Document } from '../manifests/document.js';
import { asName } from '../text.js';
import { inOrder, refuseTooManyPods, withCommas, type Load } from './load.js';
import { numbersIn, wholeNumbersIn } from './numbers.js';
import { cellError, placeOf, type Layout, type Row, type Table } from './table.js';
import { timesIn } from './times.js';

export const POD_TRACE: Layout = {
  required: ['name', 'cpu_milli', 'memory_mib', 'start_s', 'end_s'],
  optional: ['gpu'],
};

const MAX_TRACED_PODS = 100_000;
/** A namespace of their own keeps the pods' names apart from those of the manifests. */
const NAMESPACE = 'trace';
const SUM_ROW = /^(grand |sub)?(totals?|sum):?$/i;
const GPU = 'nvidia.com/gpu';

/** Each pod becomes a Deployment of one replica, so that it comes back if it is evicted. */
export function fromPodTrace(table: Table): Load {
  const { rows } = table;
  if (rows.length > MAX_TRACED_PODS) {
    throw new UserError(
      `${table.file}: it has ${withCommas(rows.length)} pods, and the limit is ${withCommas(MAX_TRACED_PODS)}`,
    );
  }
  refuseUnclearNames(table);
  const { start, secondsOf } = timesIn(table, ['start_s', 'end_s']);
  const written = rows.flatMap((row) => {
    const workload = keyOf({ namespace: NAMESPACE, name: nameOf(row) });
    const first = { t: secondsOf(row, 'start_s'), workload, replicas: 1, line: row.line };
    if (!row.cells.end_s) return [first];
    const end = secondsOf(row, 'end_s');
    if (end < first.t) throw cellError(table, row, 'end_s', 'it cannot be before start_s');
    return [first, { ...first, t: end, replicas: 0 }];
  });
  const steps = inOrder(written);
  return {
    start,
    documents: deploymentsOf(table),
    stepsFor(workloads) {
      refuseTooManyPods(steps, workloads, (step) => placeOf(table, step));
      return { steps, notes: [] };
    },
  };
}

function nameOf({ cells }: Row): string {
  return asName(cells.name ?? '');
}

function refuseUnclearNames(table: Table): void {
  const lines = new Map<string, number>();
  for (const row of table.rows) {
    const name = nameOf(row);
    const earlier = lines.get(name);
    if (name === '' || earlier) {
      const clash = earlier ? `, which line ${earlier} does not have` : '';
      throw cellError(table, row, 'name', `give each pod a name of its own${clash}`);
    }
    if (SUM_ROW.test(row.cells.name ?? '')) {
      throw cellError(table, row, 'name', 'remove this row of sums, which would count as a pod');
    }
    lines.set(name, row.line);
  }
}

function deploymentsOf(table: Table): Document[] {
  const cpuOf = numbersIn(table, 'cpu_milli');
  const memoryOf = numbersIn(table, 'memory_mib');
  const gpusOf = wholeNumbersIn(table, 'gpu');
  return table.rows.map((row) => {
    const name = nameOf(row);
    const gpus = row.cells.gpu ? gpusOf(row) : 0;
    const limits = gpus > 0 ? { [GPU]: gpus } : {};
    const requests = { cpu: `${cpuOf(row)}m`, memory: `${memoryOf(row)}Mi`, ...limits };
    const spec = {
      containers: [{ name: 'main', resources: { requests, limits } }],
      tolerations: gpus > 0 ? [{ key: GPU, operator: 'Exists' }] : [],
    };
    const value = {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { namespace: NAMESPACE, name },
      spec: { replicas: 0, template: { spec } },
    };
    return { value, placeOf: () => placeOf(table, row) };
  });
}
