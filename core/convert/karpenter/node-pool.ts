// Converts Karpenter's NodePools, of v1 and v1beta1, and the Provisioners that came before them.
import { z } from 'zod';
import { count, quantity } from '../../api/fields.js';
import { MIB, parseQuantity } from '../../scheduling/quantity.js';
import { boundedNodes, defaultMaxNodes, MOST_NODES, readLabels, readName } from '../draft.js';
import { readTaints, settableLabels } from '../draft.js';
import type { Draft, DraftSpec, PeerOptions } from '../draft.js';
import type { Fields } from '../fields.js';
import { Key, oneOf } from '../labels.js';
import { nodePoolRemoval, provisionerRemoval } from './disruption.js';
import type { NodeClasses } from './node-class.js';
import { CAPACITY_TYPE, Requirements } from './requirements.js';

type Labels = Record<string, string>;

const GPU = 'nvidia.com/gpu';
const MOST_GROUPS = 32;

export function convertNodePool(pool: Fields, classes: NodeClasses, options: PeerOptions): Draft[] {
  const name = readName(pool);
  const isProvisioner = pool.peek('kind', z.string()) === 'Provisioner';
  const spec = pool.at('spec');
  // A Provisioner has in its spec what a NodePool has in a template.
  const node = isProvisioner ? spec : spec.at('template.spec');
  const written = readLabels(spec, isProvisioner ? 'labels' : 'template.metadata.labels');

  const requirements = new Requirements(pool);
  for (const item of node.items('requirements')) requirements.read(item);
  const labels: Labels = {
    [`karpenter.sh/${isProvisioner ? 'provisioner-name' : 'nodepool'}`]: name,
  };
  for (const [key, value] of Object.entries(settableOrMachine(pool, written))) {
    if (Requirements.describesMachine(key)) requirements.add(oneOf(key, [value]));
    else labels[key] = value;
  }
  if (isProvisioner) {
    requirements.addUnlessSet(CAPACITY_TYPE, 'on-demand');
    requirements.addUnlessSet(Key.arch, 'amd64');
  }
  const nodeClass = classes.referredToBy(node, isProvisioner ? 'providerRef' : 'nodeClassRef');
  if (nodeClass.isGcp) requirements.aliasGcpLabels();

  const replicas = spec.read('replicas', count);
  const startupTaints = readTaints(node, 'startupTaints');
  // A group only expects its start-up taints, so its pools must put them on. One that is lifted by
  // another cloud's agent would never go.
  const poolTemplate = {
    ...(requirements.isWindowsOnly() && { imageType: 'WINDOWS_LTSC_CONTAINERD' }),
    ...nodeClass.spec.gke?.poolTemplate,
    taints: nodeClass.isGcp ? startupTaints : [],
  };
  if (!nodeClass.isGcp && startupTaints.length > 0) {
    pool.note(
      'its startupTaints are waited for, but not put on. If an agent lifts them on GKE too, add them to gke.poolTemplate.taints.',
    );
  }
  const shared = {
    priority: spec.read('weight', count),
    taints: readTaints(node, 'taints'),
    startupTaints,
    ...(isProvisioner ? provisionerRemoval(spec) : nodePoolRemoval(spec)),
  };
  const limits = spec.at(isProvisioner ? 'limits.resources' : 'limits');
  const variants = labelVariants(
    pool,
    requirements.choices,
    replicas === undefined ? MOST_GROUPS : 1,
  );
  const size = readSize(limits, variants.length, replicas, options);
  pool.refuseMisspelt();
  if (!isProvisioner && !spec.has('template')) spec.fail('template', 'is missing');
  const machines = { ...requirements.toSpec(), ...nodeClass.spec, gke: { poolTemplate } };
  pool.noteUnread();

  return variants.map(({ suffix, labels: chosen }) => ({
    name: name + suffix,
    from: pool,
    spec: { ...size, ...machines, labels: { ...chosen, ...labels }, ...shared },
  }));
}

function settableOrMachine(pool: Fields, labels: Labels): Labels {
  const entries = Object.entries(labels);
  const ofMachine = entries.filter(([key]) => Requirements.describesMachine(key));
  const others = Object.fromEntries(entries.filter((entry) => !ofMachine.includes(entry)));
  return { ...Object.fromEntries(ofMachine), ...settableLabels(pool, others) };
}

/**
 * Karpenter gives a node whichever value of a custom label its pods ask for. A group's labels are
 * fixed, so each combination of values becomes a group.
 */
function labelVariants(
  pool: Fields,
  choices: Map<string, string[]>,
  most: number,
): { suffix: string; labels: Labels }[] {
  let variants = [{ suffix: '', labels: {} }];
  for (const [key, all] of choices) {
    const values = variants.length * all.length > most ? all.slice(0, 1) : all;
    if (values.length < all.length) {
      pool.note(
        `nodes get only the first value of ${key}. Make a copy of the group for each other value.`,
      );
    } else if (values.length > 1) {
      pool.note(
        `each value of ${key} gets a group of its own. The limits are divided among the groups, and each has the whole disruption budget.`,
      );
    }
    variants = variants.flatMap(({ suffix, labels }) =>
      values.map((value) => ({
        suffix: values.length > 1 ? `${suffix}-${value}` : suffix,
        labels: { ...labels, [key]: value },
      })),
    );
  }
  return variants;
}

/** The share of each of `groups` groups, so that together they stay within the NodePool's limits. */
function readSize(
  limits: Fields,
  groups: number,
  replicas: number | undefined,
  options: PeerOptions,
): Pick<DraftSpec, 'minNodes' | 'maxNodes' | 'replicas' | 'limits' | 'scaleUpPolicy'> {
  const [cpu, memory, gpus, nodes] = ['cpu', 'memory', GPU, 'nodes'].map((key) =>
    limits.read([key], quantity),
  );
  const share = (total: string | number, unit = 1): number =>
    Math.floor((parseQuantity(total) ?? 0) / unit / groups);
  const isBounded = (cpu ?? memory ?? replicas) !== undefined;
  const unlimited = (): number =>
    isBounded ? (options.maxNodes ?? MOST_NODES) : defaultMaxNodes(limits, options);
  const most =
    nodes === undefined ? unlimited() : boundedNodes(limits, limits.nameOf('nodes'), share(nodes));
  return {
    minNodes: 0,
    maxNodes: Math.max(most, 1),
    replicas,
    ...(most === 0 && { scaleUpPolicy: { enabled: false } }),
    limits: {
      cpu: cpu === undefined || groups === 1 ? cpu : share(cpu),
      memory: memory === undefined || groups === 1 ? memory : `${share(memory, MIB)}Mi`,
      [GPU]: gpus === undefined ? undefined : share(gpus),
    },
  };
}
