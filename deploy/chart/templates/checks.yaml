{{- /* Values that are each valid and do not go together. The schema checks the rest. */}}
{{- $v := .Values }}

{{- if not (include "autoscaler.features" .) }}
{{- fail "Every feature is off: set nodeScaling.enabled, or another feature's enabled, to true." }}
{{- end }}

{{- if and (eq (include "autoscaler.provisioningRequests.setting" .) "true") (not $v.nodeScaling.enabled) }}
{{- fail "provisioningRequests.enabled needs nodeScaling.enabled." }}
{{- end }}

{{- if and (gt (int $v.replicas) 1) (not $v.temporal.address) (ne $v.temporal.storage.type "emptyDir") }}
{{- fail "replicas above 1 cannot share the embedded Temporal's volume: set temporal.address, or temporal.storage.type=emptyDir." }}
{{- end }}

{{- with $v.temporal }}
{{- $remote := dict "namespace" (ne .namespace "default") "apiKeySecret" .apiKeySecret }}
{{- range $name, $value := .tls }}{{ $_ := set $remote (printf "tls.%s" $name) $value }}{{ end }}
{{- range $name, $value := $remote }}
{{- if and $value (not $v.temporal.address) }}
{{- fail (printf "temporal.%s needs temporal.address: the embedded server does not use it." $name) }}
{{- end }}
{{- end }}
{{- if and .storage.storageClass (or .address (eq .storage.type "emptyDir")) }}
{{- fail "temporal.storage.storageClass has no use with temporal.address or temporal.storage.type=emptyDir." }}
{{- end }}
{{- end }}

{{- $hasGoogle := or $v.gke.secretName $v.gke.workloadIdentity }}
{{- if and $v.gke.secretName $v.gke.workloadIdentity }}
{{- fail "Set gke.secretName or gke.workloadIdentity, not both." }}
{{- else if and $v.gkeNodePools.enabled (not $hasGoogle) }}
{{- fail "gkeNodePools.enabled needs gke.secretName or gke.workloadIdentity." }}
{{- else if and $v.nodeScaling.enabled (not $v.vpsie.enabled) (not $hasGoogle) }}
{{- fail "vpsie.enabled=false leaves node scaling no cloud: set gke.secretName or gke.workloadIdentity." }}
{{- else if and $hasGoogle (not $v.nodeScaling.enabled) (not $v.gkeNodePools.enabled) }}
{{- fail "The credentials in gke have no use without nodeScaling.enabled or gkeNodePools.enabled." }}
{{- end }}

{{- with $v.vpsie.credentials }}
{{- if not (and $v.vpsie.enabled $v.nodeScaling.enabled) }}
{{- fail "vpsie.credentials has no use without vpsie.enabled and nodeScaling.enabled." }}
{{- end }}
{{- if not (or .token (and .clientId .clientSecret)) }}
{{- fail "vpsie.credentials needs a token, or both clientId and clientSecret." }}
{{- end }}
{{- end }}

{{- if $v.externalMetrics.enabled }}
{{- if has (include "autoscaler.externalMetrics.port" .) (list "7233" "8080" "8081" "8233") }}
{{- fail "externalMetrics.port is one that the worker already uses: choose another." }}
{{- end }}
{{- include "autoscaler.externalMetrics.checks" . }}
{{- else if or $v.externalMetrics.datadog.keysSecret $v.externalMetrics.datadog.configSecret $v.externalMetrics.prometheus.url }}
{{- fail "A source is set in externalMetrics, which is off: set externalMetrics.enabled=true, or unset the source." }}
{{- end }}

{{- if not (or $v.serviceAccount.create $v.serviceAccount.name) }}
{{- fail "serviceAccount.create=false needs serviceAccount.name." }}
{{- end }}
{{- if and (not $v.serviceAccount.create) $v.serviceAccount.annotations }}
{{- fail "serviceAccount.annotations needs serviceAccount.create=true: annotate your own account yourself." }}
{{- end }}
