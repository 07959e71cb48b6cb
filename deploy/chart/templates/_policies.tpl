{{/*
A ValidatingAdmissionPolicy and its binding. Takes root, guards (what it protects, by which `doctor`
finds it), spec (the name of a template) and, for a policy that looks at a namespace's objects, kind.

They are kept, like the CRDs: what is written while nothing is installed is acted on later. Each
installation has policies of its own names, so none has to take over another's. One that
limits a right of the worker's sets goesWithRight, and is removed with that right.
*/}}
{{- define "autoscaler.policy" -}}
{{- $name := printf "%s.%s.%s" .guards (include "autoscaler.name" .root) .root.Release.Namespace -}}
{{- $labels := dict "autoscaler.vpsie.com/guards" .guards -}}
{{- $keep := ternary dict (include "autoscaler.keep" .root | fromYaml) (hasKey . "goesWithRight") -}}
{{- $metadata := include "autoscaler.metadata" (dict "root" .root "name" $name "namespace" false "labels" $labels "annotations" $keep) }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ $metadata }}
spec: {{- include .spec . | trim | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ $metadata }}
spec:
  policyName: {{ quote $name }}
  validationActions: [Deny]
  {{- if .kind }}
  paramRef: { selector: {}, parameterNotFoundAction: Allow }
  {{- end }}
{{- end -}}

{{/*
Whether the installation has given leave to the request's namespace. The leave is a cluster-wide
right and not a label, because a namespace's own administrator can label it.
*/}}
{{- define "autoscaler.policy.hasLeave" -}}
- name: hasLeave
  expression: >-
    authorizer.group('autoscaler.vpsie.com').resource('namespaces').name(request.namespace)
    .check('manage-machines').allowed()
{{- end -}}

{{- define "autoscaler.policy.remedy" -}}
Ask a cluster administrator to do it, to grant you that right by a ClusterRoleBinding, or to add the namespace to the chart value admission.trustedNamespaces (see docs/permissions.md).
{{- end -}}
