# Keeps each replica of the Deployment `web` at 40 to 80 requests a second.
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata:
  name: web
  namespace: default
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: web
  minReplicas: 2
  maxReplicas: 20
  algorithm: average
  tolerance: 0.01
  metrics:
    - type: External
      external:
        metricName: nginx.net.request_per_s
        metricSelector:
          matchLabels:
            app: web
        lowWatermark: '40'
        highWatermark: '80'
