# What runs in the sandbox with --autoscaled-pools.
apiVersion: apps/v1
kind: Deployment
metadata: { name: web, namespace: default }
spec:
  replicas: 4
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      containers:
        - name: web
          image: registry.k8s.io/pause:3.10
          resources:
            requests: { cpu: 500m, memory: 1Gi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: web, namespace: default }
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: web }
---
# It runs only in the pool batch, which has a taint that keeps other pods off.
apiVersion: apps/v1
kind: Deployment
metadata: { name: reports, namespace: default }
spec:
  replicas: 1
  selector:
    matchLabels: { app: reports }
  template:
    metadata:
      labels: { app: reports }
    spec:
      nodeSelector: { cloud.google.com/gke-nodepool: batch }
      tolerations: [{ key: dedicated, value: batch, effect: NoSchedule }]
      containers:
        - name: reports
          image: registry.k8s.io/pause:3.10
          resources:
            requests: { cpu: '1', memory: 2Gi }
