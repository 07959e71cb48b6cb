# A group on GKE that says what it needs and names no pools. It creates a pool when it first needs a
# machine of that type, and deletes the pool once it has been empty for an hour.
# The project and the cluster are those of the sandbox: npm start -- --provider gke
apiVersion: autoscaler.vpsie.com/v1alpha1
kind: NodeGroup
metadata:
  name: general
spec:
  minNodes: 0
  maxNodes: 20
  gke:
    project: sandbox-project
    cluster: sandbox
    location: us-central1
    poolTemplate: { diskSizeGb: 50 } # whatever it leaves out is taken from the cluster
  requirements:
    - { key: cloud.google.com/machine-family, operator: In, values: [e2, n2, n2d] }
    - { key: autoscaler.vpsie.com/cpu, operator: Lt, values: ['17'] }
    - { key: autoscaler.vpsie.com/capacity-type, operator: In, values: [spot, on-demand] }
