apiVersion: v2
name: vpsie-autoscaler
description: A Kubernetes node autoscaler for VPSie and GKE, on Temporal
type: application
version: 0.1.0
appVersion: 0.1.0
