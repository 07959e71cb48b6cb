# A start for a real cluster: any size, and a ceiling on the bill.
apiVersion: autoscaler.vpsie.com/v1alpha1
kind: NodeGroup
metadata:
  name: workers
  namespace: kube-system
spec:
  minNodes: 0
  maxNodes: 10
  limits:
    monthlyCost: 200
