apiVersion: autoscaler.vpsie.com/v1alpha1
kind: NodeGroup
metadata:
  name: any
  namespace: kube-system
spec:
  minNodes: 0
  maxNodes: 10
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  replicas: 9
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      containers:
        - name: web
          image: example/web
          resources:
            requests: { cpu: 1, memory: 1536Mi }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cache
  namespace: shop
spec:
  replicas: 1
  selector:
    matchLabels: { app: cache }
  template:
    metadata:
      labels: { app: cache }
    spec:
      containers:
        - name: cache
          image: example/cache
          resources:
            requests: { cpu: 500m, memory: 24Gi }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: report
  namespace: shop
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: report
          image: example/report
          resources:
            requests: { cpu: 2, memory: 48Gi }
