{{- /* What the process needs, whichever features it runs. */}}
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

{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
{{ include "autoscaler.metadata" (dict "root" . "name" (include "autoscaler.account" .) "annotations" .Values.serviceAccount.annotations) }}
{{- end }}
{{- include "autoscaler.grant" (dict "root" . "suffix" "worker" "rules" "autoscaler.rules.worker") }}
{{- if or (not .Values.dryRun) .Values.nodeScaling.enabled }}
{{- include "autoscaler.grant" (dict "root" . "suffix" "lease" "rules" "autoscaler.rules.lease" "namespace" .Values.leaderElection.namespace) }}
{{- end }}
