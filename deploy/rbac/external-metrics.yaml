# For --external-metrics. The server that answers the HPA controller has metrics-api.yaml too.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vpsie-autoscaler-external-metrics
rules:
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch]
  # With --watermark, or the agent's wpa_controller.
  - apiGroups: [datadoghq.com]
    resources: [watermarkpodautoscalers]
    verbs: [list, watch]
  # With Datadog as a source.
  - apiGroups: [datadoghq.com]
    resources: [datadogmetrics]
    verbs: [list, watch]
  - apiGroups: [datadoghq.com]
    resources: [datadogmetrics/status]
    verbs: [patch]
  # With Prometheus as a source.
  - apiGroups: [autoscaler.vpsie.com]
    resources: [prometheusmetrics]
    verbs: [list, watch]
  - apiGroups: [autoscaler.vpsie.com]
    resources: [prometheusmetrics/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vpsie-autoscaler-external-metrics
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vpsie-autoscaler-external-metrics
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
---
# The store, in --external-metrics-namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vpsie-autoscaler-external-metrics
  namespace: kube-system
rules:
  # RBAC cannot limit a create by name, or a watch by label.
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [list, watch, create]
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames:
      - vpsie-autoscaler-metrics-0
      - vpsie-autoscaler-metrics-1
      - vpsie-autoscaler-metrics-2
      - vpsie-autoscaler-metrics-3
      - vpsie-autoscaler-metrics-4
      - vpsie-autoscaler-metrics-5
      - vpsie-autoscaler-metrics-6
      - vpsie-autoscaler-metrics-7
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: vpsie-autoscaler-external-metrics
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: vpsie-autoscaler-external-metrics
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
