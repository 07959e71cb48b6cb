# Generated from deploy/chart by `npm run generate`. Do not edit.
---
# Source: vpsie-autoscaler/templates/rbac/pod-patches.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: pod-patches.vpsie-autoscaler.kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
    autoscaler.vpsie.com/guards: pod-patches
spec:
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
      expression: request.userInfo.username == 'system:serviceaccount:kube-system:vpsie-autoscaler'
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
      expression: variables.tolerations.map(each, each.filter(one, !(has(one.key) && has(one.effect) &&
        one.key == 'autoscaler.vpsie.com/hold' && one.effect == 'NoSchedule')))
  validations:
    # The API server itself changes managedFields and generation.
    - expression: variables.metadata.all(one, one.all(key, key in ['annotations', 'managedFields',
        'generation'] || variables.metadata.all(other, key in other && other[key] == one[key])))
      reason: Forbidden
      message: The autoscaler may not change a pod's labels, finalizers, owners or other metadata.
    - expression: variables.annotations.all(one, one.all(key, key in [variables.cost] ||
        variables.annotations.all(other, key in other && other[key] == one[key])))
      reason: Forbidden
      message: The autoscaler may change no annotation of a pod but its deletion cost.
    - expression: variables.costs[0] == variables.costs[1] || variables.costs.all(cost,
        cost.matches('^(none|-1[0-9]{9})$') && cost != '-1000000000')
      reason: Forbidden
      message: The autoscaler may set and remove only deletion costs from -1999999999 to -1000000001.
    - expression: variables.specs.all(one, one.all(key, key in ['tolerations'] ||
        variables.specs.all(other, key in other && other[key] == one[key])))
      reason: Forbidden
      message: The autoscaler may change nothing in a pod's spec but its tolerations.
    - expression: variables.tolerations[0] == variables.tolerations[1] || (!has(oldObject.spec.nodeName)
        && variables.otherTolerations[0] == variables.otherTolerations[1] &&
        variables.tolerations[0].all(one, one in variables.tolerations[1]))
      reason: Forbidden
      message: The autoscaler may add only a toleration of autoscaler.vpsie.com/hold:NoSchedule, and only
        to a pod that has no node.
---
# Source: vpsie-autoscaler/templates/rbac/pod-patches.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: pod-patches.vpsie-autoscaler.kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
    autoscaler.vpsie.com/guards: pod-patches
spec:
  policyName: pod-patches.vpsie-autoscaler.kube-system
  validationActions: [Deny]
---
# Source: vpsie-autoscaler/templates/rbac/pod-patches.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vpsie-autoscaler-pod-patches
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
rules:
  - apiGroups: ['']
    resources: [pods]
    verbs: [patch]
---
# Source: vpsie-autoscaler/templates/rbac/pod-patches.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vpsie-autoscaler-pod-patches
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vpsie-autoscaler-pod-patches
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
