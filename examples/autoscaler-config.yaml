# Limits for the whole cluster, and defaults for its NodeGroups. Only the name `default` is read.
apiVersion: autoscaler.vpsie.com/v1alpha1
kind: AutoscalerConfig
metadata:
  name: default
spec:
  globalSettings:
    maxClusterWorkers: 20
    # Pods that no group suits get a group of their own, within the bounds below.
    enableDynamicNodeGroupCreation: true
  nodeGroupDefaults:
    minNodes: 0
    maxNodes: 5
    scaleDownPolicy:
      stabilizationWindowSeconds: 300
