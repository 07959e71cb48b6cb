{{/* The worker's flags, as a map. An empty string is a flag that is not set. */}}
{{- define "autoscaler.flags" -}}
dry-run: {{ .Values.dryRun }}
node-scaling: {{ .Values.nodeScaling.enabled }}
{{- if .Values.nodeScaling.requireManagedLabel }}
require-managed-label: true
{{- end }}
{{- if not (include "autoscaler.patchPods" .) }}
patch-pods: false
{{- end }}
{{- if ne (include "autoscaler.provisioningRequests.setting" .) "auto" }}
enable-provisioning-requests: {{ not (empty (include "autoscaler.provisioningRequests" .)) }}
{{- end }}
{{- if not .Values.vpsie.enabled }}
vpsie: false
{{- end }}
{{- with .Values.gke }}
{{- if .secretName }}
google-secret-name: {{ quote .secretName }}
google-secret-namespace: {{ quote .secretNamespace }}
{{- end }}
{{- if .workloadIdentity }}
google-workload-identity: true
{{- end }}
{{- if or .secretName .workloadIdentity }}
gke-node-pools: {{ $.Values.gkeNodePools.enabled }}
{{- end }}
{{- end }}
{{- with .Values.stateMonitor }}
{{- if .enabled }}
state-monitor: true
monitor-namespaces: {{ join "," .namespaces | quote }}
{{- end }}
{{- end }}
{{- if .Values.externalMetrics.enabled }}
{{ include "autoscaler.externalMetrics.flags" . }}
{{- end }}
{{- if .Values.watermark.enabled }}
watermark: true
{{- end }}
vpsie-secret-namespace: {{ quote .Values.vpsie.secretNamespace }}
vpsie-secret-name: {{ include "autoscaler.vpsieSecret" . | quote }}
leader-election-namespace: {{ quote .Values.leaderElection.namespace }}
leader-election-id: {{ include "autoscaler.lease" . | quote }}
{{- if include "autoscaler.storage" . }}
temporal-data-dir: /var/lib/temporal
{{- end }}
{{- with .Values.temporal }}
{{- if .address }}
temporal-address: {{ quote .address }}
temporal-namespace: {{ quote .namespace }}
temporal-tls-server-name: {{ quote .tls.serverName }}
{{- end }}
{{- if .tls.enabled }}
temporal-tls: true
{{- end }}
{{- if .apiKeySecret }}
temporal-api-key-file: /etc/secrets/temporal-api-key/api-key
{{- end }}
{{- if .tls.caSecret }}
temporal-tls-ca: /etc/secrets/temporal-ca/ca.crt
{{- end }}
{{- if .tls.clientSecret }}
temporal-tls-cert: /etc/secrets/temporal-client/tls.crt
temporal-tls-key: /etc/secrets/temporal-client/tls.key
{{- end }}
{{- end }}
{{- end -}}

{{/* Not empty unless it is turned off. After `helm upgrade --reuse-values` the value may be unset. */}}
{{- define "autoscaler.patchPods" -}}
{{- if ne (toString .Values.nodeScaling.patchPods) "false" }}true{{ end -}}
{{- end -}}

{{/* After `helm upgrade --reuse-values` the value may be unset. */}}
{{- define "autoscaler.provisioningRequests.setting" -}}
{{- dig "provisioningRequests" "enabled" "auto" .Values.AsMap -}}
{{- end -}}

{{/* Not empty if ProvisioningRequests are served. GKE serves them itself, so there we do only if asked to. */}}
{{- define "autoscaler.provisioningRequests" -}}
{{- $setting := include "autoscaler.provisioningRequests.setting" . -}}
{{- $isOnGke := or .Values.gke.secretName .Values.gke.workloadIdentity -}}
{{- if and .Values.nodeScaling.enabled (or (eq $setting "true") (and (eq $setting "auto") (not $isOnGke))) }}true{{ end -}}
{{- end -}}

{{- define "autoscaler.args" -}}
{{- range $flags := list (include "autoscaler.flags" . | fromYaml) .Values.flags }}
{{- range $name, $value := $flags }}
{{- /* Printed any other way, 1000000 would become 1e+06. */}}
{{- $text := ternary $value (toJson $value) (kindIs "string" $value) }}
{{- if $text }}
- {{ printf "--%s=%s" $name $text | replace "$(" "$$(" | quote }}
{{- end }}
{{- end }}
{{- end }}
{{- end -}}

{{/* The Secrets that are mounted under /etc/secrets, by folder. An empty name is not mounted. */}}
{{- define "autoscaler.secrets" -}}
temporal-api-key: {{ quote .Values.temporal.apiKeySecret }}
temporal-ca: {{ quote .Values.temporal.tls.caSecret }}
temporal-client: {{ quote .Values.temporal.tls.clientSecret }}
{{- if .Values.externalMetrics.enabled }}
{{ include "autoscaler.externalMetrics.secrets" . }}
{{- end }}
{{- end -}}
