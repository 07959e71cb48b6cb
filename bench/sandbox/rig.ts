// What the sandbox benchmarks share: a sandbox of their own, and ways to load it and read it.
import { setTimeout as sleep } from 'node:timers/promises';
import { API_VERSION } from '../../core/api/names.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import { SECOND } from '../../core/time.js';
import { Path, type Manifest } from '../../sandbox/objects.js';
import { startSandbox, type Sandbox, type SandboxOptions } from '../../sandbox/sandbox.js';
import { until } from '../../sandbox/until.js';
import { requesting, workload } from '../planning/cases.js';

/** Long enough for the passes that follow a change to end, so that a burst meets an idle worker. */
const REST = 1.5 * SECOND;

// The control plane and Temporal share our cores, so they trade memory for less collecting.
process.env.GOGC ??= '400';

export async function inSandbox<T>(
  options: SandboxOptions,
  run: (sandbox: Sandbox) => Promise<T>,
): Promise<T> {
  const sandbox = await startSandbox(options);
  try {
    return await run(sandbox);
  } finally {
    await sandbox.stop();
  }
}

export function rest(): Promise<void> {
  return sleep(REST);
}

/** A group that may buy any size, for the pods of `burst(name)` alone. */
export async function addGroup({ api }: Sandbox, name: string, spec = {}): Promise<void> {
  await api.apply({
    apiVersion: API_VERSION,
    kind: 'NodeGroup',
    metadata: { name },
    spec: { minNodes: 0, maxNodes: 1000, labels: { burst: name }, ...spec },
  });
}

export async function untilGroupsAreSeen({ api }: Sandbox): Promise<void> {
  await until('every NodeGroup to have a status', async () =>
    (await api.list(Path.nodeGroups)).every(({ status }) => status?.conditions),
  );
}

export function burst(name: string, replicas: number): Manifest {
  const spec = { ...requesting(500, 512), nodeSelector: { burst: name } };
  return workload(name, { replicas, spec }) as unknown as Manifest;
}

export function recordsOf({ api }: Sandbox): Promise<VpsieNode[]> {
  return api.list<VpsieNode>(Path.vpsieNodes);
}

/** The group's records whose request has gone out, in that order. */
export async function requestedBy(sandbox: Sandbox, group: string): Promise<VpsieNode[]> {
  const sentAt = ({ status }: VpsieNode): number => Date.parse(status?.request?.sentAt ?? '');
  return (await recordsOf(sandbox))
    .filter(({ spec, status }) => spec.nodeGroupName === group && status?.request)
    .sort((first, second) => sentAt(first) - sentAt(second));
}

/** By nearest rank. */
export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? NaN;
}
