# One copy for each of --monitor-namespaces. The Namespace itself is left out, so that
# `kubectl delete -f` cannot take whatever else lives there.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: state-monitor
  namespace: monitoring
  # For IRSA on EKS:
  # annotations:
  #   eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/state-monitor
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: vpsie-autoscaler-state-monitor-pods
  namespace: monitoring
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vpsie-autoscaler-state-monitor-pods
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
  - kind: ServiceAccount
    name: state-monitor-operator
    namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: vpsie-autoscaler-state-monitor-targets
  namespace: monitoring
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vpsie-autoscaler-state-monitor-targets
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
  - kind: ServiceAccount
    name: state-monitor-operator
    namespace: kube-system
