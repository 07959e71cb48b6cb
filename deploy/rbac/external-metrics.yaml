# Generated from deploy/chart by `npm run generate`. Do not edit.
---
# Source: vpsie-autoscaler/templates/rbac/external-metrics.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vpsie-autoscaler-external-metrics
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
rules:
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch]
  - apiGroups: [datadoghq.com]
    resources: [watermarkpodautoscalers]
    verbs: [list, watch]
  - apiGroups: [datadoghq.com]
    resources: [datadogmetrics]
    verbs: [list, watch]
  - apiGroups: [datadoghq.com]
    resources: [datadogmetrics/status]
    verbs: [patch]
  - apiGroups: [autoscaler.vpsie.com]
    resources: [prometheusmetrics]
    verbs: [list, watch]
  - apiGroups: [autoscaler.vpsie.com]
    resources: [prometheusmetrics/status]
    verbs: [patch]
---
# Source: vpsie-autoscaler/templates/rbac/external-metrics.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vpsie-autoscaler-external-metrics
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vpsie-autoscaler-external-metrics
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
---
# Source: vpsie-autoscaler/templates/rbac/external-metrics.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vpsie-autoscaler-metric-store
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
rules:
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [list, watch, create]
  - apiGroups: ['']
    resourceNames:
      [
        vpsie-autoscaler-metrics-0,
        vpsie-autoscaler-metrics-1,
        vpsie-autoscaler-metrics-2,
        vpsie-autoscaler-metrics-3,
        vpsie-autoscaler-metrics-4,
        vpsie-autoscaler-metrics-5,
        vpsie-autoscaler-metrics-6,
        vpsie-autoscaler-metrics-7
      ]
    resources: [configmaps]
    verbs: [update]
---
# Source: vpsie-autoscaler/templates/rbac/external-metrics.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: vpsie-autoscaler-metric-store
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: vpsie-autoscaler-metric-store
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
