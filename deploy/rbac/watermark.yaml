# For --watermark.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vpsie-autoscaler-watermark
rules:
  - apiGroups: [datadoghq.com]
    resources: [watermarkpodautoscalers]
    verbs: [get, list, watch, update]
  - apiGroups: [datadoghq.com]
    resources: [watermarkpodautoscalers/status]
    verbs: [update]
  # The rest is what the HPA controller has. It may be narrowed to the kinds that you scale.
  - apiGroups: ['*']
    resources: ['*/scale']
    verbs: [get, update]
  - apiGroups: ['', metrics.k8s.io]
    resources: [pods]
    verbs: [list]
  - apiGroups: [external.metrics.k8s.io]
    resources: ['*']
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vpsie-autoscaler-watermark
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vpsie-autoscaler-watermark
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
