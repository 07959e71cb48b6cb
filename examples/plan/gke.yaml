# What would a web service and a GPU job cost on GKE? No credentials and no list of sizes are needed:
#   vpsie-autoscaler plan -f examples/plan/gke.yaml
apiVersion: autoscaler.vpsie.com/v1alpha1
kind: NodeGroup
metadata: { name: any, namespace: kube-system }
spec:
  minNodes: 0
  maxNodes: 20
  gke: { project: my-project, cluster: prod, location: europe-west4 }
  requirements:
    - { key: autoscaler.vpsie.com/cpu, operator: Lt, values: ['17'] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web, namespace: shop }
spec:
  replicas: 10
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      containers:
        - name: web
          image: example/web
          resources: { requests: { cpu: 1, memory: 3Gi } }
---
apiVersion: batch/v1
kind: Job
metadata: { name: captions, namespace: shop }
spec:
  template:
    spec:
      restartPolicy: Never
      nodeSelector: { cloud.google.com/gke-accelerator: nvidia-l4 }
      containers:
        - name: model
          image: example/captions
          resources: { requests: { cpu: 2, memory: 8Gi }, limits: { nvidia.com/gpu: 1 } }
