# Three replicas that prefer to be in three zones. Each gets a small machine of its own.
apiVersion: autoscaler.vpsie.com/v1alpha1
kind: NodeGroup
metadata: { name: zones, namespace: default }
spec:
  minNodes: 0
  maxNodes: 10
  preferencePolicy: Respect # with Ignore, one machine takes all three
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: spread, namespace: default }
spec:
  replicas: 3
  selector:
    matchLabels: { app: spread }
  template:
    metadata:
      labels: { app: spread }
    spec:
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: spread }
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: { app: spread }
      containers:
        - name: web
          image: example/web
          resources:
            requests: { cpu: 300m, memory: 256Mi }
