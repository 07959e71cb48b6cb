# One pod of ../deployment.yaml for every 10 messages that Datadog counts in a queue.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: web
  namespace: default
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web }
  minReplicas: 1
  maxReplicas: 40
  metrics:
    - type: External
      external:
        metric:
          name: queue.depth
          selector:
            matchLabels:
              queue: orders
        target: { type: AverageValue, averageValue: '10' }
  # Quick enough to watch. In a real cluster, leave this out.
  behavior:
    scaleUp:
      policies: [{ type: Pods, value: 40, periodSeconds: 1 }]
    scaleDown:
      stabilizationWindowSeconds: 0
      policies: [{ type: Pods, value: 40, periodSeconds: 1 }]
