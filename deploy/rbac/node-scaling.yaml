# All that the worker may do. It checks these at start-up and names any that are missing.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: vpsie-autoscaler
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vpsie-autoscaler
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
  # A VPSieNode blocks its owner's deletion, which some clusters allow only with this.
  - apiGroups: [autoscaler.vpsie.com]
    resources: [nodegroups/finalizers, vpsienodes/finalizers]
    verbs: [update]
  - apiGroups: ['']
    resources: [nodes]
    verbs: [get, list, watch, update, delete]
  - apiGroups: ['']
    resources: [pods]
    verbs: [get, list, watch, delete]
  - apiGroups: ['']
    resources: [pods/eviction]
    verbs: [create]
  # To nominate a pod for the node that was bought for it.
  - apiGroups: ['']
    resources: [pods/status]
    verbs: [patch]
  - apiGroups: ['']
    resources: [events]
    verbs: [create, patch]
  # What decides where a pod can run, and whether it may be moved.
  - apiGroups: ['']
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: ['']
    resources: [persistentvolumes, persistentvolumeclaims, limitranges]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [list, watch]
  # Only for disruption.drain.surgeSingleReplica, which restarts a Deployment. Without it, drop these.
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
    resources: [storageclasses, csinodes]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [volumeattachments]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vpsie-autoscaler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vpsie-autoscaler
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vpsie-autoscaler
  namespace: kube-system
rules:
  - apiGroups: ['']
    resources: [secrets]
    resourceNames: [vpsie-secret]
    verbs: [get, list, watch]
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames: [vpsie-autoscaler]
    verbs: [get, list, watch]
  # What the first start found of the Go autoscaler. It is written once.
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames: [vpsie-autoscaler-first-start]
    verbs: [get]
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [vpsie-autoscaler-leader]
    verbs: [get, update]
  # RBAC cannot limit a create by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: vpsie-autoscaler
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: vpsie-autoscaler
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
