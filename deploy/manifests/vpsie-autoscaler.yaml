# Generated from deploy/chart by `npm run generate`. Do not edit.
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
      app.kubernetes.io/name: vpsie-autoscaler
      app.kubernetes.io/instance: vpsie-autoscaler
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
      app.kubernetes.io/name: vpsie-autoscaler
      app.kubernetes.io/instance: vpsie-autoscaler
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
    verbs: [get, list, watch, update, delete]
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
    resources: [daemonsets]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csinodes]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [volumeattachments]
    verbs: [list]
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
    app.kubernetes.io/name: vpsie-autoscaler
    app.kubernetes.io/instance: vpsie-autoscaler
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
      app.kubernetes.io/name: vpsie-autoscaler
      app.kubernetes.io/instance: vpsie-autoscaler
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: vpsie-autoscaler
        app.kubernetes.io/name: vpsie-autoscaler
        autoscaler.vpsie.com/essential: 'true'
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
      nodeSelector:
        kubernetes.io/os: linux
