# Any PromQL query, and an HPA that scales on it.
apiVersion: autoscaler.vpsie.com/v1alpha1
kind: PrometheusMetric
metadata:
  name: requests
  namespace: default
spec:
  query: sum(rate(http_requests_total{service="api"}[2m]))
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: api
  namespace: default
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: api }
  maxReplicas: 20
  metrics:
    - type: External
      external:
        metric:
          name: prometheusmetric@default:requests
        target: { type: AverageValue, averageValue: '50' }
