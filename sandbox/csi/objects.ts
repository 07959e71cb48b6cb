// Kubernetes' storage objects that the sandbox reads, and where they are served.
import type * as k8s from '@kubernetes/client-node';
import type { KubeObject } from '../objects.js';

export type Topology = Record<string, string>;

export type Claim = KubeObject<k8s.V1PersistentVolumeClaimSpec>;
export type Volume = KubeObject<k8s.V1PersistentVolumeSpec, k8s.V1PersistentVolumeStatus>;
export type StorageClass = k8s.V1StorageClass;

export interface Attachment extends KubeObject<unknown, k8s.V1VolumeAttachmentStatus> {
  spec: k8s.V1VolumeAttachmentSpec;
}

export const StoragePath = {
  claims: '/api/v1/persistentvolumeclaims',
  volumes: '/api/v1/persistentvolumes',
  attachments: '/apis/storage.k8s.io/v1/volumeattachments',
  classes: '/apis/storage.k8s.io/v1/storageclasses',
  csiNodes: '/apis/storage.k8s.io/v1/csinodes',
};
