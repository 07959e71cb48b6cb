# Scales workloads and buys no machines, so it needs no cloud's credentials.
replicas: 2
temporal:
  address: temporal-frontend.temporal:7233
nodeScaling:
  enabled: false
stateMonitor:
  enabled: true
externalMetrics:
  enabled: true
  prometheus:
    url: http://prometheus.monitoring:9090
watermark:
  enabled: true
