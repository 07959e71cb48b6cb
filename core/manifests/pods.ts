import { maxBy, sumOf } from '../collections.js';
import { UserError } from '../errors.js';
import { keyOf } from '../api/names.js';
import { ShapeInterner, toPod, type Cluster, type Pod } from '../scheduling/cluster.js';
import { selectsNode } from '../scheduling/simulated-node.js';
import type { RawClaim, RawPod } from '../scheduling/objects.js';
import { isFinished } from '../scheduling/pod.js';
import { untolerated } from '../scheduling/taints.js';
import { daemonPod, withPodDefaults } from '../scheduling/templates.js';
import { providerAdmission, withClasses } from './admission.js';
import type { Manifests } from './manifests.js';
import { afterPreemption } from './preemption.js';
import { claimsFor, hasDistinctPods, replicaOf, shortfalls, takeOrdinals } from './workloads.js';
import type { Shortfall, Workload } from './workloads.js';

const MAX_PODS = 200_000;

type Setting = Pick<Cluster, 'nodes' | 'daemonSets' | 'limitRanges'>;

/** The pods of the input and those that its workloads stand for, with the claims they imply. */
export function podsOf(
  manifests: Manifests,
  setting: Setting,
): { pods: Pod[]; claims: RawClaim[] } {
  const claims: RawClaim[] = [];
  const admitted = admission(manifests, setting);
  const admit = (raw: RawPod, workload?: Workload): Pod => {
    claims.push(...claimsFor(raw, workload));
    return settled(admitted(raw), raw);
  };

  const given = manifests.all<RawPod>('Pod');
  refuseTooMany(given.length);
  const existing = given.map((raw) => admit(raw));
  const lacking = shortfalls(manifests, existing);
  const total = given.length + sumOf(lacking, ({ count }) => count);
  refuseTooMany(total, lacking);

  const taken = new Set(existing.map(({ key }) => key));
  const replicas = lacking.flatMap((shortfall) => {
    const { workload } = shortfall;
    const create = (ordinal: number): Pod => admit(replicaOf(shortfall, ordinal), workload);
    const ordinals = takeOrdinals(shortfall, taken);
    if (hasDistinctPods(workload)) return ordinals.map(create);
    const model = create(0);
    return ordinals.map((ordinal) => renamed(model, `${workload.metadata.name}-${ordinal}`));
  });
  const daemons = daemonPods(setting, existing, total);
  const others = afterPreemption(existing, daemons, setting.nodes, manifests.notes);
  return { pods: [...others, ...replicas, ...daemons], claims };
}

/** Returns what the API server makes of a pod. */
export function admission(manifests: Manifests, { limitRanges }: Setting): (raw: RawPod) => Pod {
  const interner = new ShapeInterner();
  const provider = providerAdmission(manifests);
  return (raw) => {
    // A pod with a UID has passed admission already, so its defaults are filled in.
    if (raw.metadata.uid) return toPod(raw, interner);
    const spec = withClasses(raw.spec ?? {}, manifests, provider);
    const tolerant = provider?.admit(spec) ?? spec;
    return toPod(withPodDefaults({ ...raw, spec: tolerant }, limitRanges), interner);
  };
}

/** An unbound pod is waiting, and a bound one is running well unless its status says otherwise. */
function settled(pod: Pod, { status }: RawPod): Pod {
  if (!pod.nodeName) return { ...pod, unschedulableAt: pod.unschedulableAt ?? pod.createdAt };
  const phase = status?.phase ?? 'Running';
  return status?.conditions ? pod : { ...pod, phase, ready: phase === 'Running' };
}

/** A DaemonSet whose pods are not in the input still takes room on the nodes that are. */
function daemonPods(setting: Setting, existing: Pod[], otherPods: number): Pod[] {
  const present = new Set(
    existing
      .filter((pod) => pod.daemon && pod.terminatingAt === undefined && !isFinished(pod))
      .map(({ namespace, owner }) => keyOf({ namespace, name: owner?.name ?? '' })),
  );
  let total = otherPods;
  return setting.daemonSets
    .filter(({ key }) => !present.has(key))
    .flatMap((daemonSet) => {
      const model = { ...daemonPod(daemonSet, setting.limitRanges), phase: 'Running', ready: true };
      const nodes = setting.nodes.filter(
        (node) => selectsNode(model.shape, node) && !untolerated(model, node.taints),
      );
      refuseTooMany((total += nodes.length));
      return nodes.map(({ name }) => ({
        ...renamed(model, `${model.name}-${name}`),
        nodeName: name,
      }));
    });
}

function renamed(pod: Pod, name: string): Pod {
  const key = keyOf({ namespace: pod.namespace, name });
  return { ...pod, name, key, uid: key };
}

function refuseTooMany(total: number, lacking: Shortfall[] = []): void {
  if (total <= MAX_PODS) return;
  const format = (count: number): string => count.toLocaleString('en');
  const most = maxBy(lacking, ({ count }) => count);
  const blame = most && `${most.workload.kind} ${keyOf(most.workload.metadata)}`;
  throw new UserError(
    `The input stands for ${format(total)} pods, and the limit is ${format(MAX_PODS)}.` +
      (most ? ` ${blame} has the most: ${format(most.count)}.` : ''),
  );
}
