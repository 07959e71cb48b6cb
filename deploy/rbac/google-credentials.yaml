# For --google-secret-name=google-credentials. Workload Identity needs none of this.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vpsie-autoscaler-google-credentials
  namespace: kube-system
rules:
  - apiGroups: ['']
    resources: [secrets]
    resourceNames: [google-credentials]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: vpsie-autoscaler-google-credentials
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: vpsie-autoscaler-google-credentials
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
