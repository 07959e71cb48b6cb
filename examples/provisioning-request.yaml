# Asks for all the machines of a training job at once, as Kueue does. In the sandbox:
#
#   kubectl apply -f examples/nodegroup.yaml -f examples/provisioning-request.yaml
#   kubectl wait provreq/training --for=condition=Provisioned --timeout=2m
#   kubectl patch job training --type=merge -p '{"spec":{"suspend":false}}'
#   kubectl get provreq,vpsienodes,pods
apiVersion: v1
kind: PodTemplate
metadata:
  name: training-worker
  namespace: default
template:
  spec:
    restartPolicy: Never
    containers:
      - name: worker
        image: registry.k8s.io/pause:3.10
        resources:
          requests: { cpu: '3', memory: 4Gi }
---
apiVersion: autoscaling.x-k8s.io/v1
kind: ProvisioningRequest
metadata:
  name: training
  namespace: default
spec:
  provisioningClassName: best-effort-atomic-scale-up.autoscaling.x-k8s.io
  parameters:
    ValidUntilSeconds: '1800'
  podSets:
    - podTemplateRef: { name: training-worker }
      count: 6
---
# Kueue would resume this Job, and add the two annotations, once the request is Provisioned.
apiVersion: batch/v1
kind: Job
metadata:
  name: training
  namespace: default
spec:
  suspend: true
  parallelism: 6
  completions: 6
  template:
    metadata:
      annotations:
        autoscaling.x-k8s.io/consume-provisioning-request: training
        autoscaling.x-k8s.io/provisioning-class-name: best-effort-atomic-scale-up.autoscaling.x-k8s.io
    spec:
      restartPolicy: Never
      containers:
        - name: worker
          image: registry.k8s.io/pause:3.10
          resources:
            requests: { cpu: '3', memory: 4Gi }
