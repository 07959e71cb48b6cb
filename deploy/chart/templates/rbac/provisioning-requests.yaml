{{- define "autoscaler.rules.provisioningRequests" }}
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
# A request gets no room for pods that a quota would refuse.
- apiGroups: ['']
  resources: [resourcequotas]
  verbs: [list, watch]
{{- end }}

{{- if include "autoscaler.provisioningRequests" . }}
{{- include "autoscaler.grant" (dict "root" . "suffix" "provisioning-requests" "rules" "autoscaler.rules.provisioningRequests") }}
{{- end }}
