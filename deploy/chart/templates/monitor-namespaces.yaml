{{- /* What StateMonitors need in each of their namespaces. No pod may be written elsewhere. */}}
{{- define "autoscaler.rules.monitorPods" }}
- apiGroups: ['']
  resources: [pods]
  verbs: [get, list, watch, create, delete]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, create, update, delete]
{{- end }}

{{- define "autoscaler.rules.monitorTargets" }}
- apiGroups: [apps]
  resources: [deployments/scale, statefulsets/scale]
  verbs: [get, update]
- apiGroups: [apps]
  resources: [deployments, statefulsets]
  verbs: [list, watch]
{{- end }}

{{- with .Values.stateMonitor }}
{{- if .enabled }}
{{- range $namespace := uniq .namespaces }}
{{- if and $.Values.stateMonitor.createNamespaces (ne $namespace $.Release.Namespace) (not (lookup "v1" "Namespace" "" $namespace)) }}
---
apiVersion: v1
kind: Namespace
{{ include "autoscaler.metadata" (dict "root" $ "name" $namespace "namespace" false "annotations" (include "autoscaler.keep" $ | fromYaml)) }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "autoscaler.metadata" (dict "root" $ "name" "state-monitor" "namespace" $namespace "annotations" $.Values.stateMonitor.podAccountAnnotations) }}
{{- include "autoscaler.grant" (dict "root" $ "suffix" "monitor-pods" "rules" "autoscaler.rules.monitorPods" "namespace" $namespace) }}
{{- end }}
{{- range concat .namespaces .targetNamespaces | uniq }}
{{- include "autoscaler.grant" (dict "root" $ "suffix" "monitor-targets" "rules" "autoscaler.rules.monitorTargets" "namespace" .) }}
{{- end }}
{{- end }}
{{- end }}
