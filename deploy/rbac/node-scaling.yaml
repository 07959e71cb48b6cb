# Generated from deploy/chart by `npm run generate`. Do not edit.
---
# Source: vpsie-autoscaler/templates/rbac/node-scaling.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vpsie-autoscaler-node-scaling
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
rules:
  - apiGroups: [autoscaler.vpsie.com]
    resources: [nodegroups]
    verbs: [get, list, watch, create, update]
  - apiGroups: [autoscaler.vpsie.com]
    resources: [vpsienodes]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [autoscaler.vpsie.com]
    resources: [autoscalerconfigs]
    verbs: [list, watch]
  - apiGroups: [autoscaler.vpsie.com]
    resources: [nodegroups/status, vpsienodes/status, autoscalerconfigs/status]
    verbs: [update]
  - apiGroups: [autoscaler.vpsie.com]
    resources: [nodegroups/finalizers, vpsienodes/finalizers]
    verbs: [update]
  - apiGroups: ['']
    resources: [nodes]
    verbs: [get, list, watch, update, patch, delete]
  - apiGroups: ['']
    resources: [pods]
    verbs: [get, list, watch, delete]
  - apiGroups: ['']
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: ['']
    resources: [pods/status]
    verbs: [patch]
  - apiGroups: ['']
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: ['']
    resources: [persistentvolumes, persistentvolumeclaims, limitranges]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [daemonsets, replicasets, statefulsets]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, patch]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [get]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csinodes, csidrivers, csistoragecapacities]
    verbs: [list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, resourceslices, resourceclaims, resourceclaimtemplates]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [volumeattachments]
    verbs: [list]
---
# Source: vpsie-autoscaler/templates/rbac/node-scaling.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vpsie-autoscaler-node-scaling
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vpsie-autoscaler-node-scaling
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
---
# Source: vpsie-autoscaler/templates/rbac/node-scaling.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vpsie-autoscaler-vpsie
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
rules:
  - apiGroups: ['']
    resourceNames: [vpsie-secret]
    resources: [secrets]
    verbs: [get, list, watch]
  - apiGroups: ['']
    resourceNames: [vpsie-autoscaler-first-start]
    resources: [configmaps]
    verbs: [get]
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [create]
  - apiGroups: ['']
    resourceNames: [vpsie-autoscaler-status]
    resources: [configmaps]
    verbs: [get, update]
---
# Source: vpsie-autoscaler/templates/rbac/node-scaling.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: vpsie-autoscaler-vpsie
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: vpsie-autoscaler-vpsie
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
