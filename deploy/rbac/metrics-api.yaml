# To serve external.metrics.k8s.io, with --external-metrics.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vpsie-autoscaler-metrics-api
rules:
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  # To keep its caBundle current. Not needed with --external-metrics-cert-dir.
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    resourceNames: [v1beta1.external.metrics.k8s.io]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vpsie-autoscaler-metrics-api
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vpsie-autoscaler-metrics-api
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vpsie-autoscaler-metrics-api
  namespace: kube-system
rules:
  # Always in kube-system: the API server says here how to recognise it.
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames: [extension-apiserver-authentication]
    verbs: [list, watch]
  # In the Service's namespace. Not needed with --external-metrics-cert-dir.
  - apiGroups: ['']
    resources: [secrets]
    resourceNames: [vpsie-autoscaler-metrics-api-tls]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: vpsie-autoscaler-metrics-api
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: vpsie-autoscaler-metrics-api
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
