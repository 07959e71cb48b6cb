// Takes pools over from their provider's autoscaler, and writes a VPSieNode for each node. The
// autoscaler's worker then takes those over. Each step can be repeated, and leaves no pod without an
// autoscaler, so the command may be interrupted anywhere.
import { unlessStatus, type KubeClient } from '../../adapters/kubernetes/client.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { Store } from '../../adapters/kubernetes/store.js';
import { toRecord, type NewMachine } from '../../core/groups/grants.js';
import type { MarkedNode } from '../../core/lifecycle/node-marks.js';
import { outlookOf, planAdoption, type AdoptionPlan } from '../../core/migration/adoption-plan.js';
import { naming } from '../../core/migration/authority.js';
import { counted } from '../../core/text.js';
import { readLive } from '../../workers/live-world.js';
import type { Sources } from '../../workers/nodes/sources.js';
import type { ClusterOptions } from '../../workers/options.js';
import { withCluster } from '../cluster.js';
import type { GroupName } from '../flags.js';
import { print, printNote } from '../print.js';
import type { AdoptFlags } from './command.js';
import { readIdlePods } from './idle-pods.js';
import { lookForCandidates } from './look.js';
import { confirm, refuseDeclaredAutoscaling, takePoolsOver } from './pools.js';
import { showPlan } from './preview.js';

export function adoptInto(
  name: GroupName,
  nodes: string[] | 'all',
  { dryRun = false, yes = false, pool: pools = [], ...options }: ClusterOptions & AdoptFlags,
): Promise<void> {
  return withCluster(options, { readOnly: dryRun }, async ({ kube, findGroup }) => {
    const look = async (sources: Sources): ReturnType<typeof lookForCandidates> =>
      lookForCandidates(sources, await findGroup(name), pools);

    let plan = await readLive(options, async (sources) => {
      const { candidates, world } = await look(sources);
      const idlePods = pools.length > 0 ? await readIdlePods(kube, world) : [];
      const first = planAdoption({ nodes, pools }, candidates, world, idlePods);
      await refuseDeclaredAutoscaling(kube, first);
      showPlan(first, outlookOf(first, world), { dryRun });
      if (dryRun) return first;
      if (turnsAutoscalingOff(first) && !yes) await confirm();
      await takePoolsOver(kube, sources, first);
      return first;
    });
    if (dryRun) return;

    if (turnsAutoscalingOff(plan)) {
      // The provider's autoscaler may have added or removed nodes until it stopped.
      const { candidates, world } = await readLive(options, look);
      const { skipped } = plan;
      plan = planAdoption({ nodes, pools }, candidates, world);
      plan.skipped
        .filter((why) => !skipped.includes(why))
        .forEach((why) => printNote(`Left out: ${why}`));
    }
    for (const adoption of plan.adoptions) await writeRecord(kube, adoption);
    const { adoptions, group } = plan;
    if (adoptions.length === 0) return;
    print(`Adopted ${counted(adoptions.length, 'worker')} into ${group.key}.`);
    if (plan.pools.length === 0) return;
    print('It can take a minute until status shows that their autoscaling is off.');
    if (group.spec.paused)
      print(`Nothing scales these pools until you run: vpsie-autoscaler resume ${group.key}`);
  });
}

function turnsAutoscalingOff({ pools }: AdoptionPlan): boolean {
  return pools.some(({ autoscaling }) => autoscaling);
}

/** The worker adopts a record only if the Node's label names it, which takes a cluster-wide right. */
async function writeRecord(kube: KubeClient, adoption: NewMachine): Promise<void> {
  const node = { name: adoption.spec.nodeName ?? '' };
  const nodes = new Store<MarkedNode>(kube, Resource.nodes);
  if (!(await nodes.edit(node, (old) => naming(old, adoption)))) return;
  await unlessStatus(kube.create(Resource.vpsieNodes, toRecord(adoption)), 409);
}
