{{- /* The account, and what belongs to no one feature. */}}
{{- define "autoscaler.rules.worker" }}
# The UID of kube-system tells one cluster from another.
- apiGroups: ['']
  resources: [namespaces]
  resourceNames: [kube-system]
  verbs: [get]
- apiGroups: ['']
  resources: [events]
  verbs: [create, patch]
{{- end }}

{{- define "autoscaler.rules.lease" }}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ include "autoscaler.lease" . | quote }}]
  verbs: [get, update]
# RBAC cannot limit a create by name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
{{- end }}

{{- define "autoscaler.rules.stopSwitch" }}
- apiGroups: ['']
  resources: [configmaps]
  resourceNames: [vpsie-autoscaler]
  verbs: [get, list, watch]
{{- end }}

{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
{{ include "autoscaler.metadata" (dict "root" . "name" (include "autoscaler.account" .) "annotations" .Values.serviceAccount.annotations) }}
{{- end }}
{{- include "autoscaler.grant" (dict "root" . "suffix" "worker" "rules" "autoscaler.rules.worker") }}
{{- if or (not .Values.dryRun) .Values.nodeScaling.enabled }}
{{- include "autoscaler.grant" (dict "root" . "suffix" "lease" "rules" "autoscaler.rules.lease" "namespace" .Values.leaderElection.namespace) }}
{{- end }}
{{- if or .Values.nodeScaling.enabled .Values.gkeNodePools.enabled }}
{{- include "autoscaler.grant" (dict "root" . "suffix" "stop-switch" "rules" "autoscaler.rules.stopSwitch" "namespace" .Values.vpsie.secretNamespace) }}
{{- end }}
