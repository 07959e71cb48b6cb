# Buys any of VPSie's sizes, whichever fit the waiting pods for the least money.
apiVersion: autoscaler.vpsie.com/v1alpha1
kind: NodeGroup
metadata:
  name: demo
  namespace: default
spec:
  minNodes: 0
  maxNodes: 10
  # Short enough to watch. In a real cluster, leave both at their default of ten minutes.
  scaleDownPolicy:
    stabilizationWindowSeconds: 3
    cooldownSeconds: 1
