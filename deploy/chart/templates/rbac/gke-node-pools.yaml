{{- define "autoscaler.rules.nodePools" }}
- apiGroups: [autoscaler.vpsie.com]
  resources: [gcpgkenodepools]
  verbs: [get, list, watch, update]
- apiGroups: [autoscaler.vpsie.com]
  resources: [gcpgkenodepools/status]
  verbs: [update]
- apiGroups: [autoscaler.vpsie.com]
  resources: [nodegroups]
  verbs: [list]
# The rest is for draining a pool before nodes leave it.
- apiGroups: ['']
  resources: [nodes]
  verbs: [get, list, update]
- apiGroups: ['']
  resources: [pods]
  verbs: [list, delete]
- apiGroups: ['']
  resources: [pods/eviction]
  verbs: [create]
- apiGroups: ['']
  resources: [persistentvolumes, persistentvolumeclaims, namespaces]
  verbs: [list]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list]
- apiGroups: [storage.k8s.io]
  resources: [storageclasses, csinodes, volumeattachments]
  verbs: [list]
- apiGroups: [resource.k8s.io]
  resources: [deviceclasses, resourceslices, resourceclaims, resourceclaimtemplates]
  verbs: [list]
{{- end }}

{{- if .Values.gkeNodePools.enabled }}
{{- include "autoscaler.grant" (dict "root" . "suffix" "gke-node-pools" "rules" "autoscaler.rules.nodePools") }}
{{- end }}
