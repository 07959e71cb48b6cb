# What --state-monitor adds. Nothing here lets the worker write a pod: that is granted one
# namespace at a time, as deploy/state-monitor/monitoring.yaml does.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vpsie-autoscaler-state-monitor
rules:
  - apiGroups: [monitor.example.com]
    resources: [statemonitors]
    verbs: [get, list, watch]
  # A pod blocks its owner's deletion, which some clusters allow only with finalizers.
  - apiGroups: [monitor.example.com]
    resources: [statemonitors/status, statemonitors/finalizers]
    verbs: [update]
  - apiGroups: ['']
    resources: [nodes]
    verbs: [list, watch]
  # To tell a missing namespace from a forbidden one.
  - apiGroups: ['']
    resources: [namespaces]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vpsie-autoscaler-state-monitor
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vpsie-autoscaler-state-monitor
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
---
# For a RoleBinding in each of --monitor-namespaces. Never bind it across the cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vpsie-autoscaler-state-monitor-pods
rules:
  - apiGroups: ['']
    resources: [pods]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, create, update, delete]
---
# For a RoleBinding in each namespace that holds a scaleTargetRef.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vpsie-autoscaler-state-monitor-targets
rules:
  - apiGroups: [apps]
    resources: [deployments/scale, statefulsets/scale]
    verbs: [get, update]
  # A scale subresource cannot be watched.
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: [list, watch]
