{{- define "autoscaler.rules.externalMetrics" }}
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [list, watch]
{{- if .Values.watermark.enabled }}
- apiGroups: [datadoghq.com]
  resources: [watermarkpodautoscalers]
  verbs: [list, watch]
{{- end }}
{{- if include "autoscaler.readsDatadog" . }}
- apiGroups: [datadoghq.com]
  resources: [datadogmetrics]
  verbs: [list, watch]
- apiGroups: [datadoghq.com]
  resources: [datadogmetrics/status]
  verbs: [patch]
{{- end }}
{{- if .Values.externalMetrics.prometheus.url }}
- apiGroups: [autoscaler.vpsie.com]
  resources: [prometheusmetrics]
  verbs: [list, watch]
- apiGroups: [autoscaler.vpsie.com]
  resources: [prometheusmetrics/status]
  verbs: [patch]
{{- end }}
{{- end }}

{{- define "autoscaler.rules.metricStore" }}
# RBAC cannot limit a create by name, or a watch by label.
- apiGroups: ['']
  resources: [configmaps]
  verbs: [list, watch, create]
- apiGroups: ['']
  resources: [configmaps]
  resourceNames:
    {{- range until 8 }}
    - vpsie-autoscaler-metrics-{{ . }}
    {{- end }}
  verbs: [update]
{{- end }}

{{- if .Values.externalMetrics.enabled }}
{{- include "autoscaler.grant" (dict "root" . "suffix" "external-metrics" "rules" "autoscaler.rules.externalMetrics") }}
{{- include "autoscaler.grant" (dict "root" . "suffix" "metric-store" "rules" "autoscaler.rules.metricStore" "namespace" .Release.Namespace) }}
{{- end }}
