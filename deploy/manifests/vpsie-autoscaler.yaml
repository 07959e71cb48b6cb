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
# Source: vpsie-autoscaler/templates/availability.yaml
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: vpsie-autoscaler
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
description: In a full cluster the autoscaler must run first, or nobody buys more room.
# The highest that a class which is not the system's may have.
value: 1000000000
---
# Source: vpsie-autoscaler/templates/network-policy.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: vpsie-autoscaler
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
spec:
  podSelector:
    matchLabels:
      autoscaler.vpsie.com/worker: vpsie-autoscaler
  policyTypes: [Ingress]
  # A kubelet's probes need no rule.
  ingress:
    - ports: [{port: 8080, protocol: TCP}]
---
# Source: vpsie-autoscaler/templates/availability.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: vpsie-autoscaler
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
spec:
  # Not minAvailable, which for one replica would block every upgrade of its node.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      autoscaler.vpsie.com/worker: vpsie-autoscaler
---
# Source: vpsie-autoscaler/templates/rbac/worker.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: vpsie-autoscaler
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
---
# Source: vpsie-autoscaler/templates/claim.yaml
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: vpsie-autoscaler-temporal
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 10Gi
---
# Source: vpsie-autoscaler/templates/rbac/node-scaling.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vpsie-autoscaler-node-scaling
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
rules:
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
  - apiGroups: ['']
    resources: [pods/status]
    verbs: [patch]
  - apiGroups: ['']
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: ['']
    resources: [persistentvolumes, persistentvolumeclaims, limitranges]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [daemonsets, replicasets, statefulsets]
    verbs: [list, watch]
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
# Source: vpsie-autoscaler/templates/rbac/provisioning-requests.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vpsie-autoscaler-provisioning-requests
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
rules:
  - apiGroups: [autoscaling.x-k8s.io]
    resources: [provisioningrequests]
    verbs: [get, list, watch]
  - apiGroups: [autoscaling.x-k8s.io]
    resources: [provisioningrequests/status]
    verbs: [update]
  - apiGroups: ['']
    resources: [podtemplates]
    verbs: [get, list, watch]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [list, watch]
  - apiGroups: ['']
    resources: [resourcequotas]
    verbs: [list, watch]
---
# Source: vpsie-autoscaler/templates/rbac/worker.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vpsie-autoscaler-worker
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
rules:
  - apiGroups: ['']
    resourceNames: [kube-system]
    resources: [namespaces]
    verbs: [get]
  - apiGroups: ['']
    resources: [events]
    verbs: [create, patch]
---
# Source: vpsie-autoscaler/templates/rbac/node-scaling.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vpsie-autoscaler-node-scaling
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vpsie-autoscaler-node-scaling
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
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
---
# Source: vpsie-autoscaler/templates/rbac/provisioning-requests.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vpsie-autoscaler-provisioning-requests
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vpsie-autoscaler-provisioning-requests
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
---
# Source: vpsie-autoscaler/templates/rbac/worker.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vpsie-autoscaler-worker
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: vpsie-autoscaler-worker
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
---
# Source: vpsie-autoscaler/templates/rbac/node-scaling.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vpsie-autoscaler-vpsie
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
rules:
  - apiGroups: ['']
    resourceNames: [vpsie-secret]
    resources: [secrets]
    verbs: [get, list, watch]
  - apiGroups: ['']
    resourceNames: [vpsie-autoscaler-first-start]
    resources: [configmaps]
    verbs: [get]
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [create]
  - apiGroups: ['']
    resourceNames: [vpsie-autoscaler-status]
    resources: [configmaps]
    verbs: [get, update]
---
# Source: vpsie-autoscaler/templates/rbac/vpsie-credentials.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vpsie-autoscaler-credentials
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
rules:
  - apiGroups: ['']
    resourceNames: [vpsie-autoscaler-credentials]
    resources: [secrets]
    verbs: [get, list, watch]
---
# Source: vpsie-autoscaler/templates/rbac/worker.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vpsie-autoscaler-lease
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
rules:
  - apiGroups: [coordination.k8s.io]
    resourceNames: [vpsie-autoscaler-leader]
    resources: [leases]
    verbs: [get, update]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
# Source: vpsie-autoscaler/templates/rbac/worker.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vpsie-autoscaler-stop-switch
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
rules:
  - apiGroups: ['']
    resourceNames: [vpsie-autoscaler]
    resources: [configmaps]
    verbs: [get, list, watch]
---
# Source: vpsie-autoscaler/templates/rbac/node-scaling.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: vpsie-autoscaler-vpsie
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: vpsie-autoscaler-vpsie
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
---
# Source: vpsie-autoscaler/templates/rbac/vpsie-credentials.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: vpsie-autoscaler-credentials
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: vpsie-autoscaler-credentials
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
---
# Source: vpsie-autoscaler/templates/rbac/worker.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: vpsie-autoscaler-lease
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: vpsie-autoscaler-lease
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
---
# Source: vpsie-autoscaler/templates/rbac/worker.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: vpsie-autoscaler-stop-switch
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: vpsie-autoscaler-stop-switch
subjects:
  - kind: ServiceAccount
    name: vpsie-autoscaler
    namespace: kube-system
---
# Source: vpsie-autoscaler/templates/monitoring.yaml
apiVersion: v1
kind: Service
metadata:
  name: vpsie-autoscaler
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
spec:
  selector:
    autoscaler.vpsie.com/worker: vpsie-autoscaler
  # A worker that is not ready is the one whose metrics are wanted.
  publishNotReadyAddresses: true
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
---
# Source: vpsie-autoscaler/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: vpsie-autoscaler
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/instance: vpsie-autoscaler
      app.kubernetes.io/name: vpsie-autoscaler
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: vpsie-autoscaler
        app.kubernetes.io/name: vpsie-autoscaler
        autoscaler.vpsie.com/essential: 'true'
        autoscaler.vpsie.com/worker: vpsie-autoscaler
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: tmp,temporal
    spec:
      serviceAccountName: vpsie-autoscaler
      priorityClassName: vpsie-autoscaler
      # The worker takes up to 30 s to stop.
      terminationGracePeriodSeconds: 40
      # A Service named temporal would otherwise put TEMPORAL_* into the environment.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
        fsGroup: 1000
        runAsGroup: 1000
        runAsUser: 1000
      containers:
        - name: worker
          image: vpsie-autoscaler:0.1.0
          imagePullPolicy: IfNotPresent
          args:
            - --dry-run=false
            - --leader-election-id=vpsie-autoscaler-leader
            - --leader-election-namespace=kube-system
            - --node-scaling=true
            - --temporal-data-dir=/var/lib/temporal
            - --vpsie-secret-name=vpsie-secret
            - --vpsie-secret-namespace=kube-system
          env:
            - name: HOME
              value: /tmp
          # Temporal's UI has no login, so it listens on loopback, for `kubectl port-forward`.
          ports:
            - name: metrics
              containerPort: 8080
            - name: health
              containerPort: 8081
          startupProbe:
            httpGet:
              path: /healthz
              port: health
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet:
              path: /healthz
              port: health
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            limits:
              memory: 2Gi
            requests:
              cpu: 100m
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - name: tmp
              mountPath: /tmp
            - name: temporal
              mountPath: /var/lib/temporal
      volumes:
        - name: tmp
          emptyDir:
            {}
        - name: temporal
          persistentVolumeClaim:
            claimName: vpsie-autoscaler-temporal
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              autoscaler.vpsie.com/worker: vpsie-autoscaler
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              autoscaler.vpsie.com/worker: vpsie-autoscaler
      tolerations:
        # Kubernetes would leave the pod on a dead node for five minutes, just when a repair is needed.
        - key: node.kubernetes.io/not-ready
          operator: Exists
          effect: NoExecute
          tolerationSeconds: 20
        - key: node.kubernetes.io/unreachable
          operator: Exists
          effect: NoExecute
          tolerationSeconds: 20
      nodeSelector:
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
---
# Source: vpsie-autoscaler/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: vpsie-autoscaler-standby
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
spec:
  replicas: 1
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/instance: vpsie-autoscaler
      app.kubernetes.io/name: vpsie-autoscaler-standby
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: vpsie-autoscaler
        app.kubernetes.io/name: vpsie-autoscaler-standby
        autoscaler.vpsie.com/essential: 'true'
        autoscaler.vpsie.com/worker: vpsie-autoscaler
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: tmp,temporal
    spec:
      serviceAccountName: vpsie-autoscaler
      priorityClassName: vpsie-autoscaler
      # The worker takes up to 30 s to stop.
      terminationGracePeriodSeconds: 40
      # A Service named temporal would otherwise put TEMPORAL_* into the environment.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
        fsGroup: 1000
        runAsGroup: 1000
        runAsUser: 1000
      containers:
        - name: worker
          image: vpsie-autoscaler:0.1.0
          imagePullPolicy: IfNotPresent
          args:
            - --dry-run=false
            - --leader-election-id=vpsie-autoscaler-leader
            - --leader-election-namespace=kube-system
            - --node-scaling=true
            - --temporal-data-dir=/var/lib/temporal
            - --vpsie-secret-name=vpsie-secret
            - --vpsie-secret-namespace=kube-system
            - --leader-election-standby=true
          env:
            - name: HOME
              value: /tmp
          # Temporal's UI has no login, so it listens on loopback, for `kubectl port-forward`.
          ports:
            - name: metrics
              containerPort: 8080
            - name: health
              containerPort: 8081
          startupProbe:
            httpGet:
              path: /healthz
              port: health
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet:
              path: /healthz
              port: health
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            limits:
              memory: 2Gi
            requests:
              cpu: 100m
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - name: tmp
              mountPath: /tmp
            - name: temporal
              mountPath: /var/lib/temporal
      volumes:
        - name: tmp
          emptyDir:
            {}
        - name: temporal
          emptyDir:
            {}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              autoscaler.vpsie.com/worker: vpsie-autoscaler
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              autoscaler.vpsie.com/worker: vpsie-autoscaler
      tolerations:
        # Kubernetes would leave the pod on a dead node for five minutes, just when a repair is needed.
        - key: node.kubernetes.io/not-ready
          operator: Exists
          effect: NoExecute
          tolerationSeconds: 20
        - key: node.kubernetes.io/unreachable
          operator: Exists
          effect: NoExecute
          tolerationSeconds: 20
      nodeSelector:
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
---
# Source: vpsie-autoscaler/templates/policies.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: machines.vpsie-autoscaler.kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
    autoscaler.vpsie.com/guards: machines
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [autoscaler.vpsie.com]
        apiVersions: ['*']
        operations: [CREATE, UPDATE, DELETE]
        resources:
          - nodegroups
          - nodegroups/status
          - nodegroups/scale
          - vpsienodes
          - vpsienodes/status
          - gcpgkenodepools
          - gcpgkenodepools/status
  variables:
    # Admission is not told which of these verbs the request had.
    - name: verbs
      expression: "{'CREATE': ['create'], 'UPDATE': ['update', 'patch'], 'DELETE': ['delete',
        'deletecollection']}[request.operation]"
    - name: hasRight
      expression: "variables.verbs.exists(verb, authorizer.group(request.resource.group)
        .resource(request.resource.resource) .subresource(has(request.subResource) ?
        request.subResource : '') .name(has(request.name) ? request.name :
        '').check(verb).allowed())"
    - name: hasLeave
      expression: authorizer.group('autoscaler.vpsie.com').resource('namespaces').name(request.namespace)
        .check('manage-machines').allowed()
  validations:
    - expression: variables.hasRight || variables.hasLeave
      reason: Forbidden
      message: This resource buys and deletes the cluster's machines, so changing it takes the same right
        in all namespaces. Ask a cluster administrator to do it, to grant you that right by a
        ClusterRoleBinding, or to add the namespace to the chart value admission.trustedNamespaces
        (see docs/permissions.md).
---
# Source: vpsie-autoscaler/templates/policies.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodegroup-scalers.vpsie-autoscaler.kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
    autoscaler.vpsie.com/guards: nodegroup-scalers
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      # A request for autoscaling/v1 is converted, so the metrics in its annotations count as spec.
      - apiGroups: [autoscaling]
        apiVersions: [v2]
        operations: [CREATE, UPDATE]
        resources: [horizontalpodautoscalers]
      - apiGroups: [datadoghq.com, keda.sh]
        apiVersions: ['*']
        operations: [CREATE, UPDATE]
        resources: [watermarkpodautoscalers, scaledobjects]
  matchConditions:
    - name: scales-a-node-group
      expression: has(object.spec) && has(object.spec.scaleTargetRef) &&
        has(object.spec.scaleTargetRef.apiVersion) &&
        object.spec.scaleTargetRef.apiVersion.contains('autoscaler.vpsie.com')
    - name: changes-the-spec
      expression: oldObject == null || !has(oldObject.spec) || object.spec != oldObject.spec
  variables:
    - name: mayScale
      expression: "['update', 'patch'].exists(verb, authorizer.group('autoscaler.vpsie.com')
        .resource('nodegroups').subresource('scale').check(verb).allowed())"
    - name: mayEdit
      expression: "['update', 'patch'].exists(verb, authorizer.group('autoscaler.vpsie.com')
        .resource('nodegroups').check(verb).allowed())"
    - name: hasLeave
      expression: authorizer.group('autoscaler.vpsie.com').resource('namespaces').name(request.namespace)
        .check('manage-machines').allowed()
  validations:
    - expression: variables.mayScale || variables.mayEdit || variables.hasLeave
      reason: Forbidden
      message: Scaling a NodeGroup buys and deletes the cluster's machines, so it takes the right to
        update nodegroups/scale in all namespaces. Ask a cluster administrator to do it, to grant
        you that right by a ClusterRoleBinding, or to add the namespace to the chart value
        admission.trustedNamespaces (see docs/permissions.md).
---
# Source: vpsie-autoscaler/templates/policies.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodegroup-namespaces.vpsie-autoscaler.kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
    autoscaler.vpsie.com/guards: nodegroup-namespaces
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  # With Fail, no namespace at all could be deleted while the CRD is missing.
  failurePolicy: Ignore
  paramKind:
    apiVersion: autoscaler.vpsie.com/v1alpha1
    kind: NodeGroup
  matchConstraints:
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [DELETE]
        resources: [namespaces]
  variables:
    - name: hasRight
      expression: authorizer.group('').resource('namespaces').name(request.name).check('delete').allowed()
        || authorizer.group('autoscaler.vpsie.com').resource('nodegroups').check('delete').allowed()
    - name: hasLeave
      expression: authorizer.group('autoscaler.vpsie.com').resource('namespaces').name(request.namespace)
        .check('manage-machines').allowed()
  validations:
    - expression: variables.hasRight || variables.hasLeave
      reason: Forbidden
      message: This namespace holds a NodeGroup, whose machines would be deleted with it. That takes the
        right to delete nodegroups in all namespaces. Ask a cluster administrator to do it, to grant
        you that right by a ClusterRoleBinding, or to add the namespace to the chart value
        admission.trustedNamespaces (see docs/permissions.md).
---
# Source: vpsie-autoscaler/templates/policies.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: vpsienode-namespaces.vpsie-autoscaler.kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
    autoscaler.vpsie.com/guards: vpsienode-namespaces
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  # With Fail, no namespace at all could be deleted while the CRD is missing.
  failurePolicy: Ignore
  paramKind:
    apiVersion: autoscaler.vpsie.com/v1alpha1
    kind: VPSieNode
  matchConstraints:
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [DELETE]
        resources: [namespaces]
  variables:
    - name: hasRight
      expression: authorizer.group('').resource('namespaces').name(request.name).check('delete').allowed()
        || authorizer.group('autoscaler.vpsie.com').resource('vpsienodes').check('delete').allowed()
    - name: hasLeave
      expression: authorizer.group('autoscaler.vpsie.com').resource('namespaces').name(request.namespace)
        .check('manage-machines').allowed()
  validations:
    - expression: variables.hasRight || variables.hasLeave
      reason: Forbidden
      message: This namespace holds a VPSieNode, whose machines would be deleted with it. That takes the
        right to delete vpsienodes in all namespaces. Ask a cluster administrator to do it, to grant
        you that right by a ClusterRoleBinding, or to add the namespace to the chart value
        admission.trustedNamespaces (see docs/permissions.md).
---
# Source: vpsie-autoscaler/templates/policies.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: machines.vpsie-autoscaler.kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
    autoscaler.vpsie.com/guards: machines
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  policyName: machines.vpsie-autoscaler.kube-system
  validationActions: [Deny]
---
# Source: vpsie-autoscaler/templates/policies.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodegroup-scalers.vpsie-autoscaler.kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
    autoscaler.vpsie.com/guards: nodegroup-scalers
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  policyName: nodegroup-scalers.vpsie-autoscaler.kube-system
  validationActions: [Deny]
---
# Source: vpsie-autoscaler/templates/policies.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodegroup-namespaces.vpsie-autoscaler.kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
    autoscaler.vpsie.com/guards: nodegroup-namespaces
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  policyName: nodegroup-namespaces.vpsie-autoscaler.kube-system
  validationActions: [Deny]
  paramRef:
    selector:
      {}
    parameterNotFoundAction: Allow
---
# Source: vpsie-autoscaler/templates/policies.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: vpsienode-namespaces.vpsie-autoscaler.kube-system
  labels:
    app.kubernetes.io/instance: vpsie-autoscaler
    app.kubernetes.io/name: vpsie-autoscaler
    autoscaler.vpsie.com/guards: vpsienode-namespaces
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  policyName: vpsienode-namespaces.vpsie-autoscaler.kube-system
  validationActions: [Deny]
  paramRef:
    selector:
      {}
    parameterNotFoundAction: Allow
