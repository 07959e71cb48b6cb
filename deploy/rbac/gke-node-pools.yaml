# Generated from deploy/chart by `npm run generate`. Do not edit.
---
# Source: vpsie-autoscaler/templates/rbac/gke-node-pools.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vpsie-autoscaler-gke-node-pools
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
rules:
  - apiGroups: [autoscaler.vpsie.com]
    resources: [gcpgkenodepools]
    verbs: [get, list, watch, update]
  - apiGroups: [autoscaler.vpsie.com]
    resources: [gcpgkenodepools/status]
    verbs: [update]
  - apiGroups: [autoscaler.vpsie.com]
    resources: [nodegroups]
    verbs: [list]
  - apiGroups: ['']
    resources: [nodes]
    verbs: [get, list, update]
  - apiGroups: ['']
    resources: [pods]
    verbs: [list, delete]
  - apiGroups: ['']
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: ['']
    resources: [persistentvolumes, persistentvolumeclaims, namespaces]
    verbs: [list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csinodes, volumeattachments]
    verbs: [list]
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, resourceslices, resourceclaims, resourceclaimtemplates]
    verbs: [list]
---
# Source: vpsie-autoscaler/templates/rbac/gke-node-pools.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vpsie-autoscaler-gke-node-pools
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vpsie-autoscaler-gke-node-pools
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
