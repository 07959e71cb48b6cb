// The node classes that NodePools refer to. GCE's becomes a pool template, and another cloud's has
// nothing that means the same on GKE.
import { z } from 'zod';
import type { PoolTemplate } from '../../api/gke-pool-fields.js';
import { pausedFor, readName, type DraftSpec } from '../draft.js';
import type { Fields } from '../fields.js';
import { readDiskType, readGpuDriver, readKubelet, readTemplate } from '../pool-template.js';

const GCE = 'GCENodeClass';

const kindOf = (nodeClass: Fields): string => nodeClass.require('kind', z.string());

export class NodeClasses {
  private readonly used = new Set<Fields>();

  constructor(private readonly all: Fields[]) {}

  /** What the class that is named in `field` adds to a group. */
  referredToBy(node: Fields, field: string): { isGcp: boolean; spec: Partial<DraftSpec> } {
    const reference = node.at(field);
    reference.skip('group', 'apiVersion');
    const [name, kind] = ['name', 'kind'].map((key) => reference.read(key, z.string()));
    const found = this.all.find(
      (one) =>
        one.peek('metadata.name', z.string()) === name && (kind ?? kindOf(one)) === kindOf(one),
    );
    if (!found) {
      const advice =
        kind === GCE ? ' Add it with -f to keep its service account, disks and network.' : '';
      if (name)
        node.note(
          `its node class ${name} is not in the input, so its pools get the cluster's defaults.${advice}`,
        );
      return { isGcp: kind === GCE, spec: {} };
    }
    this.used.add(found);
    found.skip('apiVersion', 'metadata', 'status');
    if (kindOf(found) === GCE) return { isGcp: true, spec: readGceClass(found) };
    found.noteUnread('it is for another cloud, so these are left out');
    return { isGcp: false, spec: {} };
  }

  noteUnused(): void {
    for (const one of this.all) {
      if (!this.used.has(one))
        one.note('no NodePool of the input refers to it, so it is left out.');
    }
  }
}

function readGceClass(nodeClass: Fields): Partial<DraftSpec> {
  readName(nodeClass);
  const spec = nodeClass.at('spec');
  const bootDisk = spec.items('disks').find((disk) => disk.peek('boot', z.boolean()));
  const subnetwork = spec.read('networkConfig.subnetwork', z.string());
  const poolTemplate: PoolTemplate = {
    ...readTemplate(spec, {
      serviceAccount: 'serviceAccount',
      secureBoot: 'shieldedInstanceConfig.enableSecureBoot',
      privateNodes: 'networkConfig.enablePrivateNodes',
      podRange: 'subnetRangeName',
      maxPodsPerNode: 'kubeletConfiguration.maxPods',
      networkTags: 'networkTags',
      resourceLabels: 'labels',
      metadata: 'metadata',
    }),
    subnetwork: subnetwork?.split('/').at(-1) || undefined,
    imageType: readImageType(spec),
    ...(bootDisk && readBootDisk(bootDisk)),
    ...readKubelet(spec, { cpuCfsQuota: 'kubeletConfiguration.cpuCFSQuota' }),
    ...readGpuDriver(spec, 'gpuDriverVersion'),
  };
  if (!spec.read('autoGPUTaint', z.boolean()) && spec.has('autoGPUTaint'))
    spec.explain('autoGPUTaint', 'is off, but GKE taints the nodes that have GPUs.');
  const pause =
    spec.has('confidentialInstanceType') &&
    pausedFor(spec, 'confidentialInstanceType', 'memory would not be encrypted');
  nodeClass.refuseMisspelt();
  nodeClass.noteUnread();
  return { gke: { poolTemplate }, ...pause };
}

function readBootDisk(disk: Fields): PoolTemplate {
  disk.skip('boot');
  const key = disk.read('kmsKeyName', z.string());
  return {
    ...readTemplate(disk, { diskSizeGb: 'sizeGiB' }),
    ...readDiskType(disk, 'category'),
    // GKE takes a key, and uses its primary version.
    bootDiskKmsKey: key?.replace(/\/cryptoKeyVersions\/.*/, '') || undefined,
  };
}

/** GKE chooses the image's version, so a term that pins one is named in a note. */
function readImageType(spec: Fields): string | undefined {
  const families = spec.items('imageSelectorTerms').map((term) => {
    const [family, version = 'latest'] = term.peek('alias', z.string())?.split('@') ?? [];
    if (version === 'latest') term.skip('alias');
    if (term.peek('version', z.string()) === 'latest') term.skip('version');
    if (term.peek('channel', z.string()) === 'cluster') term.skip('channel');
    return term.read('family', z.string()) ?? family;
  });
  const family = spec.read('imageFamily', z.string()) ?? families.find(Boolean);
  if (family === undefined) return undefined;
  return family.startsWith('Ubuntu') ? 'UBUNTU_CONTAINERD' : 'COS_CONTAINERD';
}
