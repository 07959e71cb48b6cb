# Adds nodes to three pools of a GKE cluster: Spot VMs first, and at least a fifth on demand.
# The pools must exist, with GKE's own autoscaling off. These are the sandbox's.
apiVersion: autoscaler.vpsie.com/v1alpha1
kind: NodeGroup
metadata:
  name: demo
  namespace: default
spec:
  minNodes: 0
  maxNodes: 10
  gke:
    project: sandbox-project
    cluster: sandbox
    nodePools: [small, large, spot]
  spotConfig:
    maxSpotPercentage: 80
  # Short enough to watch. In a real cluster, leave both at their default of ten minutes.
  scaleDownPolicy:
    stabilizationWindowSeconds: 3
    cooldownSeconds: 1
