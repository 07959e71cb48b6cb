# For GcpGkeNodePools. A key for Google also needs google-credentials.yaml.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vpsie-autoscaler-gke-node-pools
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
  # The rest is for draining a pool before it is deleted.
  - apiGroups: ['']
    resources: [nodes]
    verbs: [get, list, update]
  - apiGroups: ['']
    resources: [pods]
    verbs: [list, delete]
  - apiGroups: ['']
    resources: [pods/eviction]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vpsie-autoscaler-gke-node-pools
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vpsie-autoscaler-gke-node-pools
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vpsie-autoscaler-gke-node-pools
  namespace: kube-system
rules:
  # The stop switch.
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames: [vpsie-autoscaler]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: vpsie-autoscaler-gke-node-pools
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: vpsie-autoscaler-gke-node-pools
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
