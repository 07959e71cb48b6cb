apiVersion: autoscaler.vpsie.com/v1alpha1
kind: NodeGroup
metadata:
  name: any
  namespace: kube-system
spec:
  minNodes: 0
  maxNodes: 20
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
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
            requests: { cpu: 700m, memory: 1Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
  namespace: shop
spec:
  selector:
    matchLabels: { app: search }
  template:
    metadata:
      labels: { app: search }
    spec:
      containers:
        - name: search
          image: example/search
          resources:
            requests: { cpu: 500m, memory: 3Gi }
