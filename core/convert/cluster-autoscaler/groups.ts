// Makes a NodeGroup of each node group that Cluster Autoscaler scales.
import type { GlobalSettings } from '../../api/autoscaler-config.js';
import { gkeName } from '../../api/gke-fields.js';
import { closest } from '../../manifests/validate.js';
import { shortened } from '../../text.js';
import { BLANK, boundedNodes, type Draft, type DraftSpec, type PeerOptions } from '../draft.js';
import type { Fields } from '../fields.js';
import { Key, oneOf } from '../labels.js';
import type { Flags } from './flags.js';
import { priorityOf, type Priorities } from './priorities.js';
import { clusterSettings, groupSettings } from './settings.js';

/** A node group as the flags describe it. */
interface Found {
  name: string;
  /** What the priority expander's patterns are tried on. */
  id: string;
  /** Set where the group comes from a pattern, and so has no name to try the patterns on. */
  priority?: number;
  min?: number;
  max?: number;
  pool?: string;
  project?: string;
  zone?: string;
}

const INSTANCE_GROUP = /projects\/([^/]+)\/zones\/([^/]+)\/instanceGroup(?:Manager)?s\/([^/]+)$/;
const EXPANDERS = [
  'priority',
  'price',
  'least-waste',
  'least-nodes',
  'most-pods',
  'random',
  'grpc',
];
const VARIABLE = /[$<{[]|^[A-Z_]+$/;

export function convertFlags(
  flags: Flags,
  given: Priorities | undefined,
  options: PeerOptions,
): { drafts: Draft[]; settings: GlobalSettings } {
  const priorities = prioritiesInUse(flags, given);
  const settings = clusterSettings(flags);
  const shared = groupSettings(flags);
  const isMinimumEnforced = flags.boolean('enforce-node-group-min-size');
  const groups = findGroups(flags, priorities, options);
  if (!isMinimumEnforced && groups.some(({ min }) => min)) {
    flags.from.note(
      'it does not grow a group to its minimum, but a NodeGroup buys machines up to minNodes.',
    );
  }
  noteUnreadFlags(flags);
  const fallback = options.maxNodes ?? settings.maxClusterWorkers;
  const drafts = groups.map((group) => {
    const draft = toDraft({ ...group, max: group.max ?? fallback }, flags.from, priorities);
    return { ...draft, spec: { ...draft.spec, ...shared } };
  });
  return { drafts, settings };
}

/** The ConfigMap came without the flags, which have the groups' sizes and every other setting. */
export function convertPriorities(priorities: Priorities, options: PeerOptions): Draft[] {
  priorities.from.note(
    "Cluster Autoscaler's flags are not in the input, so the groups get our defaults. Add its Deployment with -f.",
  );
  const groups = options.nodePools?.map(ofPool) ?? ofPatterns(priorities);
  return groups.map((group) =>
    toDraft({ ...group, max: options.maxNodes }, priorities.from, priorities),
  );
}

function prioritiesInUse(flags: Flags, priorities?: Priorities): Priorities | undefined {
  const expanders = flags.text('expander')?.split(',') ?? [];
  if (!expanders.every((name) => EXPANDERS.includes(name)))
    flags.from.fail([], `--expander must be one or more of ${EXPANDERS.join(', ')}`);
  const others = expanders.filter((name) => name !== 'priority' && name !== 'price');
  if (others.length > 0) {
    flags.from.note(
      `--expander=${others.join(',')} has no counterpart: among groups of one priority, the cheapest machines that fit are bought.`,
    );
  }
  if (!expanders.includes('priority')) {
    priorities?.from.note('the priorities are left out, since --expander does not name priority.');
    return undefined;
  }
  if (!priorities) {
    flags.from.note(
      '--expander=priority needs the ConfigMap cluster-autoscaler-priority-expander. Add it with -f; until then, all groups have one priority.',
    );
  }
  return priorities;
}

function findGroups(
  flags: Flags,
  priorities: Priorities | undefined,
  options: PeerOptions,
): Found[] {
  const listed = flags.all('nodes').map((text) => ofNodesFlag(text, flags.from, options));
  const searches = flags.all('node-group-auto-discovery').map(ofDiscoveryFlag);
  if (listed.length > 0 && searches.length === 0) return listed;
  const { nodePools } = options;
  if (nodePools) {
    const pools = nodePools.filter((pool) => !listed.some((group) => group.pool === pool));
    const boundsOf = (pool: string): Found | undefined =>
      searches.length === 1
        ? searches[0]
        : searches.find(({ id }) => id.includes(pool) || pool.startsWith(id));
    return [...listed, ...pools.map((pool) => ({ ...boundsOf(pool), ...ofPool(pool) }))];
  }
  flags.from.note(
    'it finds its node groups in the cloud (--node-group-auto-discovery), so the input does not name them. Pass --node-pools to get a group for each pool.',
  );
  const [first = { name: 'default', id: '' }, ...more] = searches;
  if (more.length > 0 || !priorities) return [...listed, first, ...more];
  return [...listed, ...ofPatterns(priorities).map((group) => ({ ...first, ...group }))];
}

/** `MIN:MAX:NAME`, where Compute Engine has an instance group's URL for the name. */
function ofNodesFlag(text: string, from: Fields, { cluster }: PeerOptions): Found {
  const [, least = '', most = '', id = ''] = /^([^:]+):([^:]+):(.+)$/.exec(text) ?? [];
  const [min, max] = [least, most].map((bound) => {
    if (/^\d+$/.test(bound)) return Number(bound);
    if (VARIABLE.test(bound)) return undefined;
    return from.fail([], `--nodes must be MIN:MAX:NAME, not "${shortened(text)}"`);
  });
  if ((min ?? 0) > (max ?? Infinity))
    from.fail([], `--nodes=${shortened(text)} has its minimum above its maximum`);
  if (min === undefined)
    from.note(`the minimum of --nodes=${text} is a variable, so minNodes is 0.`);
  const [, project, zone, instanceGroup] = INSTANCE_GROUP.exec(id) ?? [];
  const name = instanceGroup ?? id.split(':').at(-1)!;
  if (!instanceGroup && name !== id)
    from.note(`of --nodes=${text}, only the bounds and the name ${name} are kept.`);
  // GKE names a pool's instance groups gke-CLUSTER-POOL-HASH-grp, and shortens long names in that.
  const [, clusterAndPool] = /^gke-(.+)-[0-9a-f]{8}-grp$/.exec(name) ?? [];
  const ofCluster =
    cluster && clusterAndPool?.startsWith(`${cluster}-`)
      ? clusterAndPool.slice(cluster.length + 1)
      : undefined;
  const pool = clusterAndPool ? ofCluster : gkeName.safeParse(name).data;
  if (pool && !instanceGroup && !clusterAndPool)
    from.note('each name in --nodes is taken for a node pool of the cluster, which must exist.');
  else if (pool)
    from.note(`the instance group ${name} is taken for the node pool ${pool}. Check that name.`);
  else from.note(`${name} is not the name of a node pool, so that is left to be filled in.`);
  return {
    name: [pool ?? name, zone].filter(Boolean).join('-'),
    id,
    min,
    max,
    pool,
    project,
    zone,
  };
}

/** Only Compute Engine's form has bounds: `mig:namePrefix=NAME,min=0,max=10`. */
function ofDiscoveryFlag(text: string): Found {
  const field = (key: string): string | undefined =>
    new RegExp(`^mig:(?:.*,)?${key}=([^,]+)`).exec(text)?.[1];
  const [min, max] = ['min', 'max']
    .map(field)
    .map((bound) => (/^\d+$/.test(bound ?? '') ? Number(bound) : undefined));
  const prefix = field('name(?:Prefix)?');
  return { name: prefix ?? 'default', id: prefix ?? '', min, max };
}

function ofPool(pool: string): Found {
  return { name: pool, id: pool, pool };
}

function ofPatterns({ from, rules }: Priorities): Found[] {
  return rules.map(({ priority, pattern }) => {
    const name = /[a-z0-9]/i.test(pattern) ? pattern : 'default';
    from.note(`a group of priority ${priority} stands for the node pools that match ${pattern}.`);
    return { name, id: pattern, priority };
  });
}

function toDraft(group: Found, from: Fields, priorities?: Priorities): Draft {
  const { name, id, min = 0, max, pool = BLANK.nodePool, project, zone } = group;
  const spec: DraftSpec = {
    minNodes: boundedNodes(from, `the minimum of ${name}`, min),
    maxNodes:
      max === undefined
        ? BLANK.maxNodes
        : boundedNodes(from, `the maximum of ${name}`, Math.max(max, 1)),
    ...(max === 0 && { scaleUpPolicy: { enabled: false } }),
    priority: group.priority ?? (priorities && priorityOf(priorities, id)),
    gke: { project, nodePools: [pool] },
    requirements: zone ? [oneOf(Key.zone, [zone])] : undefined,
  };
  return { name, from, spec };
}

function noteUnreadFlags(flags: Flags): void {
  const unread = flags.unread();
  for (const name of unread) {
    const meant = name.length > 5 && closest(name, flags.known());
    if (meant) flags.from.fail([], `--${name} is not a flag; did you mean --${meant}?`);
  }
  if (unread.length === 0) return;
  flags.from.note(`no counterpart, so left out: ${unread.map((name) => `--${name}`).join(', ')}.`);
}
