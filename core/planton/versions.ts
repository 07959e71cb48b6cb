// Where each version of Planton's manifest keeps the fields of our spec.
import { isRecord, type Path } from '../manifests/document.js';
import { defaultDiskType } from '../gke-node-pools/boot-disks.js';

/** A value for a field of our spec, and the path that it was written at. */
export interface Origin {
  value: unknown;
  path: Path;
}

export interface Reading {
  fields: Map<string, Origin>;
  /** Fields that have no counterpart. */
  strays: Path[];
  /** What was changed or left out on the way, as sentences. */
  notes: string[];
  /** Planton's defaults for a new pool, where they differ from ours. */
  defaults?: Record<string, unknown>;
}

type Spec = Record<string, unknown>;
/** Planton's name for a field, and ours if it is another. */
type Names = (string | [theirs: string, ours: string])[];

const GKE_NODE_COUNT = 3;
const SIZE_AND_NAME = ['clusterName', 'nodePoolName', 'nodeCount', 'autoscaling', 'management'];
const MACHINE = ['machineType', 'diskSizeGb', 'diskType', 'imageType', 'serviceAccount', 'spot'];

export const VERSIONS: Record<string, (spec: Spec) => Reading> = {
  'gcp.project-planton.org/v1': readFlat,
  'gcp.openmcf.org/v1': readFlat,
  'gcp.planton.dev/v1': readFlat,
  'gcp.planton.dev/v1alpha1': readNested,
};

function readFlat(spec: Spec): Reading {
  const reading: Reading = { fields: new Map(), strays: [], notes: [] };
  const names = ['clusterProjectId', 'clusterLocation', 'nodeLabels', ...SIZE_AND_NAME, ...MACHINE];
  take(reading, { value: spec, path: ['spec'] }, names);
  return reading;
}

function readNested(spec: Spec): Reading {
  const reading: Reading = { fields: new Map(), strays: [], notes: [] };
  const { fields } = reading;
  const open = (section: string, names: Names): void => {
    const origin = fields.get(section);
    fields.delete(section);
    if (origin) take(reading, origin, names);
  };
  const edit = (field: string, change: (value: unknown) => unknown): void => {
    const origin = fields.get(field);
    if (origin) origin.value = change(origin.value);
  };

  take(reading, { value: spec, path: ['spec'] }, [
    ...SIZE_AND_NAME,
    'nodeLocations',
    'upgradeSettings',
    'deletionPolicy',
    'nodeConfig',
    'initialNodeCount',
    'ignoreNodeCountChanges',
    ['projectId', 'clusterProjectId'],
    ['location', 'clusterLocation'],
  ]);
  open('nodeConfig', [
    ...MACHINE,
    'taints',
    'guestAccelerators',
    'kubeletConfig',
    'resourceLabels',
    ['labels', 'nodeLabels'],
    ['tags', 'networkTags'],
    'linuxNodeConfig',
    'workloadMetadataMode',
  ]);
  open('linuxNodeConfig', ['sysctls']);
  edit('upgradeSettings', withSurgeSpeltOut);
  edit('management', asDisablers);
  edit('taints', (taints) => (Array.isArray(taints) ? taints.map(withKubernetesEffect) : taints));
  if (fields.get('deletionPolicy')?.value === 'PREVENT') {
    reading.notes.push(
      'deletionPolicy PREVENT becomes Retain, the nearest: deleting the resource is allowed, and leaves the pool.',
    );
  }
  edit('deletionPolicy', (policy) => DELETION_POLICIES.get(policy) ?? policy);
  leaveOutNeedless(reading);
  const nodeCount = takeInitialCount(reading);
  return { ...reading, defaults: { ...gkeDefaults(fields.get('machineType')?.value), nodeCount } };
}

/** Fields whose loss changes nothing about the pool. */
function leaveOutNeedless({ fields, strays, notes }: Reading): void {
  const mode = fields.get('workloadMetadataMode');
  fields.delete('workloadMetadataMode');
  if (mode?.value === 'GKE_METADATA') {
    notes.push(
      'workloadMetadataMode is left out, since GKE_METADATA is what a pool gets in a cluster with Workload Identity.',
    );
  } else if (mode) {
    strays.push(mode.path);
  }
  if (fields.delete('ignoreNodeCountChanges')) {
    notes.push("ignoreNodeCountChanges is Planton's own, and left out.");
  }
}

/** The size of a new pool whose manifest has neither nodeCount nor autoscaling. */
function takeInitialCount({ fields, notes }: Reading): unknown {
  const initial = fields.get('initialNodeCount');
  fields.delete('initialNodeCount');
  if (fields.has('nodeCount') || fields.has('autoscaling')) {
    if (initial) notes.push('initialNodeCount is left out: a new pool starts at its minimum size.');
    return undefined;
  }
  notes.push(
    initial
      ? 'initialNodeCount becomes the nodeCount of a new pool. An adopted pool keeps its size.'
      : `has no size, which for a new pool means GKE's ${GKE_NODE_COUNT} nodes a zone.`,
  );
  return initial?.value ?? GKE_NODE_COUNT;
}

/** The nested version leaves these to GKE. A machine that takes no pd-standard gets GKE's disk from us too. */
function gkeDefaults(machineType: unknown = 'e2-medium'): Record<string, unknown> {
  const isOursLower = defaultDiskType(String(machineType)) === 'pd-standard';
  return {
    diskType: isOursLower ? 'pd-balanced' : undefined,
    upgradeSettings: { maxSurge: 1, maxUnavailable: 0 },
  };
}

function take({ fields, strays }: Reading, { value, path }: Origin, names: Names): void {
  if (!isRecord(value)) return void strays.push(path);
  const ours = new Map(names.map((name) => (typeof name === 'string' ? [name, name] : name)));
  for (const [key, child] of Object.entries(value)) {
    const field = ours.get(key);
    if (field) fields.set(field, { value: child, path: [...path, key] });
    else strays.push([...path, key]);
  }
}

const DELETION_POLICIES = new Map<unknown, string>([
  ['DELETE', 'Delete'],
  ['ABANDON', 'Retain'],
  ['PREVENT', 'Retain'],
]);

function withSurgeSpeltOut(settings: unknown): unknown {
  if (!isRecord(settings) || settings.strategy === 'BLUE_GREEN') return settings;
  return { maxSurge: settings.maxUnavailable ? 0 : 1, maxUnavailable: 0, ...settings };
}

function asDisablers(management: unknown): unknown {
  if (!isRecord(management)) return management;
  const entries = Object.entries(management).map(([key, value]) =>
    /^auto(Upgrade|Repair)$/.test(key) && typeof value === 'boolean'
      ? [key.replace('auto', 'disableAuto'), !value]
      : [key, value],
  );
  return Object.fromEntries(entries);
}

function withKubernetesEffect(taint: unknown): unknown {
  if (!isRecord(taint) || typeof taint.effect !== 'string' || !taint.effect.includes('_'))
    return taint;
  const words = taint.effect.split('_').map((word) => word.charAt(0) + word.slice(1).toLowerCase());
  return { ...taint, effect: words.join('') };
}
