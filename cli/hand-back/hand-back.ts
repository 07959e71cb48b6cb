// The provider's autoscaler is on before any record goes, and the group forgets its pools last, so
// the command may be interrupted anywhere and run again.
import { previewWorld } from '../../activities/nodes/world.js';
import type { KubeClient } from '../../adapters/kubernetes/client.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { Store } from '../../adapters/kubernetes/store.js';
import { refOf } from '../../core/api/names.js';
import type { NodeGroup } from '../../core/api/node-group.js';
import { UserError } from '../../core/errors.js';
import { withCommanded } from '../../core/groups/reverts.js';
import { describeAutoscaling, forgettingPools } from '../../core/migration/adopted-pools.js';
import {
  poolReturns,
  strandedByHandBack,
  type PoolReturn,
} from '../../core/migration/hand-back.js';
import { describePods } from '../../core/migration/stranded-pods.js';
import { counted } from '../../core/text.js';
import { readLive } from '../../workers/live-world.js';
import type { Sources } from '../../workers/nodes/sources.js';
import type { ClusterOptions } from '../../workers/options.js';
import { readIdlePods } from '../adopt/idle-pods.js';
import { lookAtGroup } from '../adopt/look.js';
import { withCluster } from '../cluster.js';
import type { GroupName } from '../flags.js';
import { print, printNote } from '../print.js';
import { table } from '../table.js';
import type { HandBackFlags } from './command.js';
import { GroupMachines } from './machines.js';

export function handBack(
  name: GroupName,
  { dryRun = false, force = false, ...options }: ClusterOptions & HandBackFlags,
): Promise<void> {
  return withCluster(options, { readOnly: dryRun }, async ({ kube, findGroup }) => {
    const resource = await findGroup(name);
    const edit = editorOf(kube, resource);
    await readLive(options, async (sources) => {
      await showAndCheck(kube, sources, resource, { dryRun, force });
      if (dryRun) return;
      await edit((group) => withCommanded(group, { paused: true }));
      await returnPools(sources, resource);
    });
    if (dryRun) return;

    const machines = new GroupMachines(kube, resource);
    await machines.awaitSettled({ force });
    // A machine that was on its way may be the first of a new pool.
    await readLive(options, (sources) => returnPools(sources, resource));
    const count = await machines.handBack();
    await edit(forgettingPools);
    const { namespace, name: group } = resource.metadata;
    print(
      `Handed back ${counted(count, 'machine')}. The group stays paused. To remove it: kubectl delete nodegroup -n ${namespace} ${group}`,
    );
  });
}

function editorOf(
  kube: KubeClient,
  group: NodeGroup,
): (edit: (old: NodeGroup) => NodeGroup) => Promise<unknown> {
  const groups = new Store<NodeGroup>(kube, Resource.nodeGroups);
  return (edit) => groups.edit(refOf(group), edit);
}

async function showAndCheck(
  kube: KubeClient,
  sources: Sources,
  resource: NodeGroup,
  { dryRun, force }: HandBackFlags,
): Promise<void> {
  const { group, pools } = await lookAtGroup(sources, resource);
  const world = await previewWorld(sources);
  const machines = world.fleet.machines.filter(
    (one) => one.group === group.key && one.state !== 'gone',
  );
  const count = counted(machines.length, 'machine');
  const stranded = pools
    ? strandedByHandBack(group, pools, world, await readIdlePods(kube, world))
    : [];
  const isRefused = stranded.length > 0 && !force;
  const sections = [
    table('Pools:', poolReturns(group, pools ?? []).map(toRow)),
    `${dryRun || isRefused ? 'Would hand' : 'Handing'} back ${count} of ${group.key}. They keep running, and their Nodes lose the group's labels and taints.`,
  ];
  print(sections.filter(Boolean).join('\n\n'));

  if (!pools) return printNote('The provider has no autoscaler of its own to take them over.');
  if (stranded.length === 0) return;
  const problem = `No autoscaler could add a node for ${describePods(stranded)} any more.`;
  if (force) return printNote(problem);
  throw new UserError(
    `Nothing was handed back. ${problem} Stop them selecting on the group's labels, turn autoscaling on in a pool that suits them, or pass --force.`,
  );
}

function toRow({ pool, autoscaling }: PoolReturn): Record<string, string | number> {
  const change = pool.autoscaling ? 'Is on already' : pool.isOwn ? 'Is turned on' : 'Is restored';
  return {
    POOL: pool.name,
    'MADE BY': pool.isOwn ? 'The group' : 'You',
    NODES: pool.nodes.length,
    'ITS OWN AUTOSCALING': autoscaling
      ? `${change}: ${describeAutoscaling(autoscaling)}`
      : 'Stays off, as it was',
  };
}

async function returnPools(sources: Sources, resource: NodeGroup): Promise<void> {
  const { group, location, pools = [] } = await lookAtGroup(sources, resource);
  const { existingPools } = sources.providerFor(group.spec);
  for (const { pool, autoscaling } of poolReturns(group, pools)) {
    if (!autoscaling || pool.autoscaling) continue;
    print(`Turning autoscaling on in the pool ${pool.name}. This can take some minutes.`);
    await existingPools?.setAutoscaling({ location, pool: pool.name }, autoscaling, { wait: true });
  }
}
