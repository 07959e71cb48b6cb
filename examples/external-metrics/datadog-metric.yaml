# Any Datadog query, and an HPA that scales on it.
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata:
  name: backlog
  namespace: default
spec:
  query: sum:queue.depth{queue:orders}.rollup(30)
  maxAge: 5m
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: consumer
  namespace: default
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: consumer }
  maxReplicas: 20
  metrics:
    - type: External
      external:
        metric:
          name: datadogmetric@default:backlog
        target: { type: AverageValue, averageValue: '100' }
