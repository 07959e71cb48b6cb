{{/*
A role and its binding to our account. Takes root, suffix, rules (the name of a template that lists
them) and, for a Role, namespace. A dry run is given only the verbs that read.
*/}}
{{- define "autoscaler.grant" -}}
{{- $rules := list -}}
{{- range include .rules .root | fromYamlArray -}}
  {{- $verbs := .verbs -}}
  {{- if $.root.Values.dryRun }}{{ $verbs = without $verbs "create" "update" "patch" "delete" "impersonate" }}{{ end -}}
  {{- if $verbs }}{{ $rules = append $rules (set . "verbs" $verbs) }}{{ end -}}
{{- end -}}
{{- if and $rules .root.Values.rbac.create }}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $metadata := include "autoscaler.metadata" (dict "root" .root "suffix" .suffix "namespace" (.namespace | default false)) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ $metadata }}
rules:
  {{- range $rules }}
  - {{ toJson . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ $metadata }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ include "autoscaler.name" .root }}-{{ .suffix }}
subjects:
  - kind: ServiceAccount
    name: {{ include "autoscaler.account" .root | quote }}
    namespace: {{ quote .root.Release.Namespace }}
{{- end }}
{{- end -}}
