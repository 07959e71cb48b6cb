# A pool that GKE's own autoscaler sizes. As it stands, it suits the sandbox's simulated cluster.
apiVersion: autoscaler.vpsie.com/v1alpha1
kind: GcpGkeNodePool
metadata:
  name: batch
spec:
  clusterProjectId: sandbox-project
  clusterName: sandbox
  machineType: e2-standard-4
  spot: true
  autoscaling: { minNodes: 0, maxNodes: 5, locationPolicy: ANY }
  nodeLabels: { workload: batch }
  taints:
    - { key: workload, value: batch, effect: NoSchedule }
