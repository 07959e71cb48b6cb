{{- define "autoscaler.rules.metricsApi" }}
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
{{- if not .Values.externalMetrics.tlsSecret }}
# To keep its caBundle current.
- apiGroups: [apiregistration.k8s.io]
  resources: [apiservices]
  resourceNames: [v1beta1.external.metrics.k8s.io]
  verbs: [get, patch]
{{- end }}
{{- end }}

{{- define "autoscaler.rules.frontProxy" }}
# The API server says here how to recognise it.
- apiGroups: ['']
  resources: [configmaps]
  resourceNames: [extension-apiserver-authentication]
  verbs: [list, watch]
{{- end }}

{{- define "autoscaler.rules.certificate" }}
- apiGroups: ['']
  resources: [secrets]
  resourceNames: [{{ include "autoscaler.name" . }}-metrics-api-tls]
  verbs: [get, update]
{{- end }}

{{- if include "autoscaler.servesMetrics" . }}
{{- include "autoscaler.grant" (dict "root" . "suffix" "metrics-api" "rules" "autoscaler.rules.metricsApi") }}
{{- include "autoscaler.grant" (dict "root" . "suffix" "front-proxy" "rules" "autoscaler.rules.frontProxy" "namespace" "kube-system") }}
{{- if not .Values.externalMetrics.tlsSecret }}
{{- include "autoscaler.grant" (dict "root" . "suffix" "certificate" "rules" "autoscaler.rules.certificate" "namespace" .Release.Namespace) }}
{{- end }}
{{- end }}
