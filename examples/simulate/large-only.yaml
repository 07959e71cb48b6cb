apiVersion: autoscaler.vpsie.com/v1alpha1
kind: NodeGroup
metadata:
  name: any
  namespace: kube-system
spec:
  minNodes: 0
  maxNodes: 20
  offeringIDs: [large]
