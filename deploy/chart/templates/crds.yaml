{{- /*
Templates, since Helm never upgrades what is in a chart's crds/ folder. They are kept, since
deleting a CRD deletes its NodeGroups, and with them the machines.
*/}}
{{- $v := .Values }}
{{- $wanted := dict
  "nodegroups" $v.nodeScaling.enabled
  "vpsienodes" $v.nodeScaling.enabled
  "autoscalerconfigs" $v.nodeScaling.enabled
  "statemonitors" $v.stateMonitor.enabled
}}
{{- range $plural, $isWanted := $wanted }}
{{- if and $isWanted $v.crds.install }}
{{- $crd := $.Files.Get (printf "files/crds/%s.yaml" $plural) | fromYaml }}
{{- $_ := set $crd.metadata "annotations" (include "autoscaler.keep" $ | fromYaml) }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
