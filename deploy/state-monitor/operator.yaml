# The account of a worker that runs StateMonitors alone, with --node-scaling=false and
# --leader-election-id=state-monitor-operator.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: state-monitor-operator
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: state-monitor-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vpsie-autoscaler-state-monitor
subjects:
  - kind: ServiceAccount
    name: state-monitor-operator
    namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: state-monitor-operator-events
rules:
  - apiGroups: ['']
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: state-monitor-operator-events
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: state-monitor-operator-events
subjects:
  - kind: ServiceAccount
    name: state-monitor-operator
    namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: state-monitor-operator
  namespace: kube-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [state-monitor-operator]
    verbs: [get, update]
  # RBAC cannot limit a create by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: state-monitor-operator
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: state-monitor-operator
subjects:
  - kind: ServiceAccount
    name: state-monitor-operator
    namespace: kube-system
