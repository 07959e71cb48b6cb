{{- /*
The right to patch pods could change their images, so it comes only with the policy that limits it.
Both are in one file, and they are removed together.
*/}}
{{- define "autoscaler.rules.podPatches" }}
- apiGroups: ['']
  resources: [pods]
  verbs: [patch]
{{- end }}

{{- define "autoscaler.policy.podPatches" }}
failurePolicy: Fail
matchConstraints:
  resourceRules:
    # A write of the status can change labels and annotations too. The status itself is not limited.
    - apiGroups: ['']
      apiVersions: [v1]
      operations: [UPDATE]
      resources: [pods, pods/status]
matchConditions:
  - name: is-the-worker
    expression: >-
      request.userInfo.username ==
      'system:serviceaccount:{{ .root.Release.Namespace }}:{{ include "autoscaler.account" .root }}'
variables:
  - name: cost
    expression: "'controller.kubernetes.io/pod-deletion-cost'"
  # Each of these is a pair: the old value and the new one. As maps, they cover fields yet to come.
  - name: metadata
    expression: '[dyn(oldObject.metadata), dyn(object.metadata)]'
  - name: specs
    expression: '[dyn(oldObject.spec), dyn(object.spec)]'
  - name: annotations
    expression: 'variables.metadata.map(one, has(one.annotations) ? one.annotations : {})'
  - name: costs
    expression: "variables.annotations.map(one, variables.cost in one ? one[variables.cost] : 'none')"
  - name: tolerations
    expression: 'variables.specs.map(one, has(one.tolerations) ? one.tolerations : [])'
  - name: otherTolerations
    expression: >-
      variables.tolerations.map(each, each.filter(one, !(has(one.key) && has(one.effect) &&
      one.key == 'autoscaler.vpsie.com/hold' && one.effect == 'NoSchedule')))
validations:
  # The API server itself changes managedFields and generation.
  - expression: {{ include "autoscaler.policy.sameBut" (list "metadata" "['annotations', 'managedFields', 'generation']") }}
    reason: Forbidden
    message: The autoscaler may not change a pod's labels, finalizers, owners or other metadata.
  - expression: {{ include "autoscaler.policy.sameBut" (list "annotations" "[variables.cost]") }}
    reason: Forbidden
    message: The autoscaler may change no annotation of a pod but its deletion cost.
  - expression: >-
      variables.costs[0] == variables.costs[1] ||
      variables.costs.all(cost, cost.matches('^(none|-1[0-9]{9})$') && cost != '-1000000000')
    reason: Forbidden
    message: The autoscaler may set and remove only deletion costs from -1999999999 to -1000000001.
  - expression: {{ include "autoscaler.policy.sameBut" (list "specs" "['tolerations']") }}
    reason: Forbidden
    message: The autoscaler may change nothing in a pod's spec but its tolerations.
  - expression: >-
      variables.tolerations[0] == variables.tolerations[1] ||
      (!has(oldObject.spec.nodeName) &&
      variables.otherTolerations[0] == variables.otherTolerations[1] &&
      variables.tolerations[0].all(one, one in variables.tolerations[1]))
    reason: Forbidden
    message: >-
      The autoscaler may add only a toleration of autoscaler.vpsie.com/hold:NoSchedule, and only to
      a pod that has no node.
{{- end }}

{{- /* Whether a pair of maps agree in all but some keys. Takes the variable's name and those keys. */}}
{{- define "autoscaler.policy.sameBut" -}}
{{- $pair := printf "variables.%s" (first .) -}}
{{- printf "%s.all(one, one.all(key, key in %s || %s.all(other, key in other && other[key] == one[key])))" $pair (last .) $pair | quote -}}
{{- end }}

{{- if and .Values.nodeScaling.enabled (include "autoscaler.patchPods" .) (not .Values.dryRun) }}
{{- include "autoscaler.policy" (dict "root" . "guards" "pod-patches" "spec" "autoscaler.policy.podPatches" "goesWithRight" true) }}
{{- include "autoscaler.grant" (dict "root" . "suffix" "pod-patches" "rules" "autoscaler.rules.podPatches") }}
{{- end }}
