# Two replicas on Temporal Cloud, with caps on the whole cluster. Pass it to Helm with -f.
replicas: 2
temporal:
  address: temporal.example.com:7233
  namespace: production
  apiKeySecret: temporal
flags:
  max-nodes-total: 50
  max-monthly-cost: 2000
