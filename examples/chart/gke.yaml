# GKE alone, with Workload Identity, and with node pools declared as resources.
vpsie:
  enabled: false
gke:
  workloadIdentity: true
gkeNodePools:
  enabled: true
serviceAccount:
  annotations:
    iam.gke.io/gcp-service-account: autoscaler@my-project.iam.gserviceaccount.com
