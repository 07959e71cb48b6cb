# One monitoring pod for every 15 nodes.
apiVersion: monitor.example.com/v1alpha1
kind: StateMonitor
metadata:
  name: default
spec:
  nodesPerMonitor: 15
  monitorImage: monitor:latest
  namespace: monitoring
  resources:
    requests: { cpu: 100m, memory: 150Mi }
    limits: { cpu: 200m, memory: 256Mi }
