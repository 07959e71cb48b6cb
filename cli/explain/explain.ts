// Finds the subject, and hands it to the explanation of its kind.
import type { Command } from 'commander';
import { unlessStatus } from '../../adapters/kubernetes/client.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { keyOf } from '../../core/api/names.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import { UserError } from '../../core/errors.js';
import type { World } from '../../core/forecast/cluster-forecast.js';
import { isNamed, type Subject } from '../../core/history/selection.js';
import { statusSummaryOf } from '../../core/lifecycle/status-summary.js';
import { needsNode, type Pod } from '../../core/scheduling/pod.js';
import { lookAtCluster } from '../../workers/live-world.js';
import { clusterOptions, temporalOptions } from '../../workers/options.js';
import { describeSubject } from '../subject.js';
import { groupsOfUnknownSizes, isOffline, readWorld } from '../world-source.js';
import { explainGroup } from './group.js';
import { sentence } from './lines.js';
import { explainNode, findMachine } from './node.js';
import { explainPod, explainWorkload, podsOfWorkloads } from './pods.js';

export async function explain(subject: Subject, command: Command): Promise<string> {
  // This refuses flags that contradict each other before anything is read.
  temporalOptions(command);
  const world = await readWorld(command);
  switch (subject.kind) {
    case 'Pod':
      return aboutPod(subject, world, command);
    case 'Workload':
      return aboutWorkload(subject, world, command);
    case 'NodeGroup':
      return aboutGroup(subject, world, command);
    case 'Node':
      return aboutNode(subject.name, world, command);
  }
}

function aboutPod(subject: Subject, world: World, command: Command): string {
  const named = world.cluster.pods.filter(({ key }) => isNamed(key, subject));
  const pod = theOne(subject, named, ({ key }) => key);
  failIfInDoubt(named, command);
  const explanation = pod && explainPod(pod.key, world);
  if (explanation) return explanation;
  throw new UserError(`There is no ${describeSubject(subject)}, or it has finished.`);
}

function aboutWorkload(subject: Subject, world: World, command: Command): string {
  const found = podsOfWorkloads(subject, world);
  const [key, pods] = theOne(subject, [...found], ([one]) => one) ?? [];
  if (!pods) throw new UserError(`There is no ${describeSubject(subject)} that has any pods.`);
  failIfInDoubt(pods, command);
  return explainWorkload(`${subject.workloadKind} ${key}`, pods, world);
}

function aboutGroup(subject: Subject, world: World, command: Command): string {
  const { groups } = world.fleet;
  const named = groups.filter(({ key }) => isNamed(key, subject));
  const group = theOne(subject, named, ({ key }) => key);
  if (!group) {
    const keys = groups.slice(0, 20).map(({ key }) => key);
    const hint = keys.length > 0 ? ` Choose from: ${keys.join(', ')}.` : '';
    throw new UserError(`There is no ${describeSubject(subject)}.${hint}`);
  }
  if (groupsOfUnknownSizes(command).includes(group.key)) process.exitCode = 1;
  // Files do not say how long a node has been idle.
  return explainGroup(group, world, { ignoreWaits: isOffline(command) });
}

async function aboutNode(name: string, world: World, command: Command): Promise<string> {
  if (isOffline(command)) {
    const explanation = explainNode(name, world, { ignoreWaits: true });
    if (explanation) return explanation;
    throw new UserError(`There is no node ${name} in the input.`);
  }
  const records = await lookAtCluster(clusterOptions(command), (kube) =>
    unlessStatus(kube.list<VpsieNode>(Resource.vpsieNodes), 403),
  );
  const machine = findMachine(name, world);
  const record = records?.find(({ metadata }) => keyOf(metadata) === machine?.key);
  if (record && machine && groupsOfUnknownSizes(command).includes(machine.group)) {
    const { code, reason } = statusSummaryOf(record);
    return sentence(`Of node ${name}, the worker has recorded ${code}: ${reason}`);
  }
  const { explainRecord, explainRemoval } = await import('./removed-node.js');
  const node = world.cluster.nodes.find((one) => one.name === name);
  return (
    (machine ? undefined : explainRecord(name, records ?? [], node?.uid)) ??
    explainNode(name, world, { ignoreWaits: false, record }) ??
    explainRemoval(name, command)
  );
}

function theOne<T>(subject: Subject, found: T[], keyOf: (one: T) => string): T | undefined {
  if (found.length <= 1) return found[0];
  const keys = found.map(keyOf).sort().join(', ');
  throw new UserError(
    `Several namespaces have a ${describeSubject(subject)}: name one of ${keys}.`,
  );
}

/** The answer rests on sizes that this command cannot see, which a script must not take for a verdict. */
function failIfInDoubt(pods: Pod[], command: Command): void {
  if (groupsOfUnknownSizes(command).length > 0 && pods.some(needsNode)) process.exitCode = 1;
}
