# Generated from deploy/chart by `npm run generate`. Do not edit.
---
# Source: vpsie-autoscaler/templates/monitor-namespaces.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: state-monitor
  namespace: monitoring
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
---
# Source: vpsie-autoscaler/templates/monitor-namespaces.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vpsie-autoscaler-monitor-pods
  namespace: monitoring
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
rules:
  - apiGroups: ['']
    resources: [pods]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, create, update, delete]
---
# Source: vpsie-autoscaler/templates/monitor-namespaces.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vpsie-autoscaler-monitor-targets
  namespace: monitoring
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
rules:
  - apiGroups: [apps]
    resources: [deployments/scale, statefulsets/scale]
    verbs: [get, update]
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: [list, watch]
---
# Source: vpsie-autoscaler/templates/monitor-namespaces.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: vpsie-autoscaler-monitor-pods
  namespace: monitoring
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: vpsie-autoscaler-monitor-pods
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
---
# Source: vpsie-autoscaler/templates/monitor-namespaces.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: vpsie-autoscaler-monitor-targets
  namespace: monitoring
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: vpsie-autoscaler-monitor-targets
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
