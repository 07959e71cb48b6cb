{{- define "autoscaler.rules.nodeScaling" }}
- apiGroups: [autoscaler.vpsie.com]
  resources: [nodegroups]
  verbs: [get, list, watch, create, update]
- apiGroups: [autoscaler.vpsie.com]
  resources: [vpsienodes]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [autoscaler.vpsie.com]
  resources: [autoscalerconfigs]
  verbs: [list, watch]
- apiGroups: [autoscaler.vpsie.com]
  resources: [nodegroups/status, vpsienodes/status, autoscalerconfigs/status]
  verbs: [update]
# A VPSieNode blocks its owner's deletion, which some clusters allow only with this.
- apiGroups: [autoscaler.vpsie.com]
  resources: [nodegroups/finalizers, vpsienodes/finalizers]
  verbs: [update]
- apiGroups: ['']
  resources: [nodes]
  verbs: [get, list, watch, update, patch, delete]
- apiGroups: ['']
  resources: [pods]
  verbs: [get, list, watch, delete]
- apiGroups: ['']
  resources: [pods/eviction]
  verbs: [create]
# To nominate a pod for the node that was bought for it.
- apiGroups: ['']
  resources: [pods/status]
  verbs: [patch]
# What decides where a pod can run, and whether it may be moved.
- apiGroups: ['']
  resources: [namespaces]
  verbs: [get, list, watch]
- apiGroups: ['']
  resources: [persistentvolumes, persistentvolumeclaims, limitranges]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [daemonsets, replicasets, statefulsets]
  verbs: [list, watch]
{{- if .Values.nodeScaling.restartDeployments }}
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get, patch]
- apiGroups: [apps]
  resources: [replicasets]
  verbs: [get]
{{- end }}
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list, watch]
- apiGroups: [storage.k8s.io]
  resources: [storageclasses, csinodes, csidrivers, csistoragecapacities]
  verbs: [list, watch]
- apiGroups: [resource.k8s.io]
  resources: [deviceclasses, resourceslices, resourceclaims, resourceclaimtemplates]
  verbs: [list, watch]
- apiGroups: [storage.k8s.io]
  resources: [volumeattachments]
  verbs: [list]
{{- end }}

{{- define "autoscaler.rules.vpsie" }}
{{- if .Values.vpsie.enabled }}
- apiGroups: ['']
  resources: [secrets]
  resourceNames: [{{ quote .Values.vpsie.secretName }}]
  verbs: [get, list, watch]
{{- end }}
# What the first start found of the Go autoscaler. RBAC cannot limit a create by name.
- apiGroups: ['']
  resources: [configmaps]
  resourceNames: [vpsie-autoscaler-first-start]
  verbs: [get]
- apiGroups: ['']
  resources: [configmaps]
  verbs: [create]
# The worker's flags and what is on sale, for the commands that people run.
- apiGroups: ['']
  resources: [configmaps]
  resourceNames: [vpsie-autoscaler-status]
  verbs: [get, update]
{{- end }}

{{- if .Values.nodeScaling.enabled }}
{{- include "autoscaler.grant" (dict "root" . "suffix" "node-scaling" "rules" "autoscaler.rules.nodeScaling") }}
{{- include "autoscaler.grant" (dict "root" . "suffix" "vpsie" "rules" "autoscaler.rules.vpsie" "namespace" .Values.vpsie.secretNamespace) }}
{{- end }}
