{{- define "autoscaler.rules.google" }}
- apiGroups: ['']
  resources: [secrets]
  resourceNames: [{{ quote .Values.gke.secretName }}]
  verbs: [get, list, watch]
{{- end }}

{{- if .Values.gke.secretName }}
{{- include "autoscaler.grant" (dict "root" . "suffix" "google" "rules" "autoscaler.rules.google" "namespace" .Values.gke.secretNamespace) }}
{{- end }}
