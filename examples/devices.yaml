# Four pods that each claim a GPU, and two that share one. The sandbox's size "gpu" has two GPUs, so
# three machines are bought. See docs/gpu-and-batch.md.
apiVersion: autoscaler.vpsie.com/v1alpha1
kind: NodeGroup
metadata:
  name: gpus
  namespace: default
spec:
  minNodes: 0
  maxNodes: 4
  offeringIDs: [gpu]
  # What the first node will publish. After that, the group goes by what its nodes have shown.
  devices:
    - driver: gpu.example.com
      count: 2
      attributes:
        model: { string: sim-24 }
      capacity:
        memory: { value: 24Gi }
  # Short enough to watch. In a real cluster, leave both at their default of ten minutes.
  scaleDownPolicy:
    stabilizationWindowSeconds: 3
    cooldownSeconds: 1
---
# In a real cluster, the driver's own installation brings its classes.
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: gpu.example.com
spec:
  selectors:
    - cel:
        expression: device.driver == 'gpu.example.com'
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata:
  name: one-gpu
  namespace: default
spec:
  spec:
    devices:
      requests:
        - name: gpu
          exactly:
            deviceClassName: gpu.example.com
            selectors:
              - cel:
                  expression: device.capacity['gpu.example.com'].memory.compareTo(quantity('16Gi')) >= 0
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: inference
  namespace: default
spec:
  replicas: 4
  selector:
    matchLabels: { app: inference }
  template:
    metadata:
      labels: { app: inference }
    spec:
      resourceClaims:
        - { name: gpu, resourceClaimTemplateName: one-gpu }
      containers:
        - name: server
          image: registry.k8s.io/pause:3.10
          resources:
            requests: { cpu: '2', memory: 4Gi }
            claims: [{ name: gpu }]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: shared-gpu
  namespace: default
spec:
  devices:
    requests:
      - name: gpu
        exactly: { deviceClassName: gpu.example.com }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: notebooks
  namespace: default
spec:
  replicas: 2
  selector:
    matchLabels: { app: notebooks }
  template:
    metadata:
      labels: { app: notebooks }
    spec:
      resourceClaims:
        - { name: gpu, resourceClaimName: shared-gpu }
      containers:
        - name: notebook
          image: registry.k8s.io/pause:3.10
          resources:
            requests: { cpu: '1', memory: 2Gi }
            claims: [{ name: gpu }]
