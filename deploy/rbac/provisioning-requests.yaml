# Generated from deploy/chart by `npm run generate`. Do not edit.
---
# Source: vpsie-autoscaler/templates/rbac/provisioning-requests.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vpsie-autoscaler-provisioning-requests
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
rules:
  - apiGroups: [autoscaling.x-k8s.io]
    resources: [provisioningrequests]
    verbs: [get, list, watch]
  - apiGroups: [autoscaling.x-k8s.io]
    resources: [provisioningrequests/status]
    verbs: [update]
  - apiGroups: ['']
    resources: [podtemplates]
    verbs: [get, list, watch]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [list, watch]
  - apiGroups: ['']
    resources: [resourcequotas]
    verbs: [list, watch]
---
# Source: vpsie-autoscaler/templates/rbac/provisioning-requests.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vpsie-autoscaler-provisioning-requests
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vpsie-autoscaler-provisioning-requests
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
