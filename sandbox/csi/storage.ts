// The controllers of the simulated CSI drivers. Kubernetes' own controllers bind the volumes that
// are made here, and ask for the attachments that are carried out here.
import { ignoring, type Api, type Watch } from '../api.js';
import { Path, type KubeObject, type Node, type Pod } from '../objects.js';
import type { Timers } from '../timers.js';
import {
  StoragePath,
  type Attachment,
  type Claim,
  type StorageClass,
  type Topology,
  type Volume,
} from './objects.js';

export interface CsiDriver {
  name: string;
  storageClass: { name: string; volumeBindingMode: 'Immediate' | 'WaitForFirstConsumer' };
  /** Where a volume goes when neither its class nor a chosen node says. */
  topology: Topology;
  /** Why no volume can be detached from this node, if none can. */
  detachError?(nodeName: string): string | undefined;
}

/** A volume that a pod needs on its node. */
interface Mount {
  /** As in a Node's `status.volumesInUse`. */
  name: string;
  attached: boolean;
}

const RETRY_MS = 500;
const FINALIZER = 'external-attacher/sandbox';
/** Other attachments were written by hand, and are left as they are. */
const MADE_BY_KUBERNETES = /^csi-[0-9a-f]{64}$/;

export class Storage {
  readonly switches = {
    /** From Kubernetes' request until a volume is detached. Infinity means never. */
    detachAfterMs: 0,
  };
  private readonly drivers = new Map<string, CsiDriver>();
  private readonly claims = new Map<string, Claim>();
  private readonly volumes = new Map<string, Volume>();
  private readonly attachments = new Map<string, Attachment>();
  readonly watches: Watch[];

  /** @param onChange A claim, a volume or an attachment has changed. */
  constructor(
    private readonly api: Api,
    private readonly timers: Timers,
    private readonly onChange: () => void,
  ) {
    this.watches = [
      this.follow(StoragePath.claims, this.claims, (claim) => this.provision(claim)),
      this.follow(StoragePath.volumes, this.volumes, (volume) => this.reclaim(volume)),
      this.follow(StoragePath.attachments, this.attachments, (one) => this.attach(one)),
    ];
  }

  /** Starts the driver's controller, and creates its StorageClass. */
  async install(driver: CsiDriver, { isDefault }: { isDefault: boolean }): Promise<void> {
    this.drivers.set(driver.name, driver);
    const { name, volumeBindingMode } = driver.storageClass;
    const annotations = { 'storageclass.kubernetes.io/is-default-class': String(isDefault) };
    await this.api.create(StoragePath.classes, {
      metadata: { name, annotations },
      provisioner: driver.name,
      volumeBindingMode,
    });
  }

  /** The names of the volumes that have a VolumeAttachment on the node. */
  attachedTo(nodeName: string): string[] {
    return [...this.attachments.values()]
      .filter(({ spec }) => spec.nodeName === nodeName)
      .flatMap(({ spec }) => spec.source.persistentVolumeName ?? []);
  }

  /** The pod's volumes that belong to a simulated driver. */
  mountsOf({ metadata, spec }: Pod): Mount[] {
    return (spec?.volumes ?? []).flatMap(({ name, persistentVolumeClaim, ephemeral }) => {
      const claim = ephemeral ? `${metadata.name}-${name}` : persistentVolumeClaim?.claimName;
      const volumeName = this.claims.get(`${metadata.namespace}/${claim}`)?.spec?.volumeName;
      const csi = this.volumes.get(`/${volumeName}`)?.spec?.csi;
      if (!csi || !this.drivers.has(csi.driver)) return [];
      const attached = [...this.attachments.values()].some(
        (each) =>
          each.spec.source.persistentVolumeName === volumeName &&
          each.spec.nodeName === spec?.nodeName &&
          each.status?.attached,
      );
      return { name: `kubernetes.io/csi/${csi.driver}^${csi.volumeHandle}`, attached };
    });
  }

  /** Keeps `known` up to date, and acts on each change until the action succeeds. */
  private follow<T extends KubeObject<unknown, unknown>>(
    path: string,
    known: Map<string, T>,
    act: (object: T) => Promise<unknown>,
  ): Watch {
    return this.api.watch<T>(path, (type, object) => {
      const key = `${object.metadata.namespace ?? ''}/${object.metadata.name}`;
      if (type === 'DELETED') known.delete(key);
      else known.set(key, object);
      this.timers.retry(RETRY_MS, () => (known.get(key) === object ? act(object) : undefined));
      this.onChange();
    });
  }

  private async provision({ metadata, spec }: Claim): Promise<void> {
    const { namespace, name, uid, annotations = {} } = metadata;
    // Kubernetes sets this when the claim needs a volume, which may be after its pod is scheduled.
    const driver = this.drivers.get(annotations['volume.kubernetes.io/storage-provisioner'] ?? '');
    if (!driver || !spec || spec.volumeName || metadata.deletionTimestamp) return;
    const { reclaimPolicy, allowedTopologies } = await this.api.get<StorageClass>(
      `${StoragePath.classes}/${spec.storageClassName}`,
    );
    const nodeName = annotations['volume.kubernetes.io/selected-node'];
    const node = nodeName ? await this.api.get<Node>(`${Path.nodes}/${nodeName}`) : undefined;
    const allowed = allowedTopologies?.[0]?.matchLabelExpressions;
    const matchExpressions = Object.entries(driver.topology).map(([key, usual]) => {
      const value = node
        ? node.metadata.labels?.[key]
        : (allowed?.find((each) => each.key === key)?.values[0] ?? usual);
      if (!value) throw new Error(`${driver.name} has not registered on ${nodeName} yet`);
      return { key, operator: 'In', values: [value] };
    });
    const volume = {
      metadata: {
        name: `pvc-${uid}`,
        annotations: { 'pv.kubernetes.io/provisioned-by': driver.name },
      },
      spec: {
        capacity: spec.resources?.requests,
        accessModes: spec.accessModes,
        volumeMode: spec.volumeMode,
        storageClassName: spec.storageClassName,
        persistentVolumeReclaimPolicy: reclaimPolicy,
        claimRef: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace, name, uid },
        csi: { driver: driver.name, volumeHandle: uid },
        nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } },
      },
    };
    await this.api.create(StoragePath.volumes, volume).catch(ignoring(409));
  }

  private async reclaim({ metadata, spec, status }: Volume): Promise<void> {
    const isOurs = this.drivers.has(spec?.csi?.driver ?? '');
    const isDone = status?.phase === 'Released' && spec?.persistentVolumeReclaimPolicy === 'Delete';
    if (isOurs && isDone && !metadata.deletionTimestamp) {
      await this.api.delete(`${StoragePath.volumes}/${metadata.name}`);
    }
  }

  private async attach(attachment: Attachment): Promise<void> {
    const { metadata, status } = attachment;
    const path = `${StoragePath.attachments}/${metadata.name}`;
    if (!MADE_BY_KUBERNETES.test(metadata.name)) return;
    if (metadata.deletionTimestamp) return this.detach(attachment);
    if (!metadata.finalizers?.includes(FINALIZER)) {
      await this.api.patch(path, { metadata: { finalizers: [FINALIZER] } });
    } else if (!status?.attached) {
      await this.api.patch(`${path}/status`, { status: { attached: true } });
    }
  }

  private async detach({ metadata, spec, status }: Attachment): Promise<void> {
    const path = `${StoragePath.attachments}/${metadata.name}`;
    await new Promise<void>((resolve) => this.timers.after(this.switches.detachAfterMs, resolve));
    const message = this.drivers.get(spec.attacher)?.detachError?.(spec.nodeName);
    if (!message) {
      await this.api.patch(path, { metadata: { uid: metadata.uid, finalizers: null } });
    } else if (status?.detachError?.message !== message) {
      await this.api.patch(`${path}/status`, { status: { detachError: { message } } });
    }
  }
}
