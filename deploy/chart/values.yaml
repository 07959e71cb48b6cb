# A value that is unknown or wrong fails the install: see values.schema.json.

image:
  # Where you pushed the image, without a tag.
  repository: vpsie-autoscaler
  # Empty: the chart's appVersion. A digest wins over the tag.
  tag: ''
  digest: ''
  pullPolicy: IfNotPresent
  # Names of Secrets in the release's namespace.
  pullSecrets: []

# More than one needs temporal.address, or temporal.storage.type=emptyDir.
replicas: 1

# Log what would be done and change nothing. The account then has no right to write.
dryRun: false

# Buy and remove machines for NodeGroups.
nodeScaling:
  enabled: true
  # Act only on NodeGroups labelled autoscaler.vpsie.com/managed=true, as the Go autoscaler did.
  requireManagedLabel: false
  # The right to patch any Deployment, which only disruption.drain.surgeSingleReplica needs.
  restartDeployments: false
  # Set pods' deletion costs, so that a scale-in empties nodes with no eviction, and let pending pods
  # onto held nodes. The right comes with an admission policy that allows nothing else.
  patchPods: true

# Serve the ProvisioningRequests that Kueue creates, once the cluster has their CRD.
provisioningRequests:
  # `auto` is on, except with Google credentials, since GKE's own autoscaler serves them. Set it to
  # false wherever another autoscaler does.
  enabled: auto

vpsie:
  # False is for GKE alone, which needs no VPSie Secret.
  enabled: true
  # The stop switch is in this namespace too, where `vpsie-autoscaler pause --all` looks by default.
  secretNamespace: kube-system
  # VPSie's own Secret, which is only ever read. If it is missing, vpsie-autoscaler-credentials is read.
  secretName: vpsie-secret
  # Set these to have the chart create a Secret, named vpsie-autoscaler-credentials unless you change
  # secretName: token, or clientId and clientSecret; optionally resourceIdentifier, datacenterId and url.
  credentials: {}

# Either kind of credentials turns GKE on for NodeGroups.
gke:
  # Key: key.json, a service account's key.
  secretName: ''
  secretNamespace: kube-system
  # Use the pod's own identity. See serviceAccount.annotations.
  workloadIdentity: false

# Keep GKE node pools as GcpGkeNodePools declare them.
gkeNodePools:
  enabled: false

# Keep pods in proportion to the cluster, for StateMonitors.
stateMonitor:
  enabled: false
  # Where they may have pods. A StateMonitor's writer needs the right to create pods there.
  namespaces: [monitoring]
  # Create those that are missing. An uninstall keeps them.
  createNamespaces: true
  # Other namespaces, which must exist, in which a scaleTargetRef may be scaled.
  targetNamespaces: []
  # For the pods' account, state-monitor, in each of the namespaces.
  podAccountAnnotations: {}

# Serve Datadog and Prometheus metrics to HPAs. A cluster can have only one such server.
# The Secrets are in the release's namespace.
externalMetrics:
  enabled: false
  # The pod's port. A private GKE cluster's API server reaches only 443 and 10250.
  port: 10250
  # Take the cluster's one APIService from another provider, such as KEDA. That breaks its HPAs.
  replaceProvider: false
  # An autoscaler gets only its own namespace's series and query resources.
  isolateNamespaces: false
  # The agent's other DD_* settings go in env.
  datadog:
    # Keys: api-key and app-key.
    keysSecret: ''
    site: ''
    # Key: datadog.yaml.
    configSecret: ''
  prometheus:
    url: ''
    # Key: token.
    tokenSecret: ''
    username: ''
    # Key: password.
    passwordSecret: ''
    # Each key is an extra header, such as X-Scope-OrgID.
    headersSecret: ''
    # The label that holds the namespace of a series. Empty: namespace.
    namespaceLabel: ''
    # As in temporal.tls.
    tls:
      caSecret: ''
      clientSecret: ''
      serverName: ''
  # Keys: tls.crt and tls.key, for NAME-metrics-api.NAMESPACE.svc. Empty: the worker issues its own.
  tlsSecret: ''
  # With tlsSecret, to have its CA put on the APIService: cert-manager.io/inject-ca-from.
  apiServiceAnnotations: {}

# Scale workloads by WatermarkPodAutoscalers.
watermark:
  enabled: false

temporal:
  # host:port of a Temporal cluster or Temporal Cloud. Empty: a server runs inside the pod.
  address: ''
  namespace: default
  # The Secrets below are in the release's namespace. Each of them turns TLS on.
  # Key: api-key.
  apiKeySecret: ''
  tls:
    enabled: false
    # Key: ca.crt.
    caSecret: ''
    # Keys: tls.crt and tls.key.
    clientSecret: ''
    serverName: ''
  # Where the embedded server keeps its histories.
  storage:
    # volume, emptyDir, or auto: a volume, unless Helm sees that the cluster has no default
    # StorageClass. `helm template` sees no cluster, so there it is a volume. With a volume, a second
    # pod that has none stands by for when the first one's node dies.
    type: auto
    size: 10Gi
    storageClass: ''

leaderElection:
  namespace: kube-system
  # Empty: with node scaling, the Go autoscaler's Lease, so that the two never act at once.
  name: ''

# Any other flag of the worker, without its dashes: { max-nodes-total: 50, log-level: debug }.
flags: {}

crds:
  # Install and upgrade the CRDs of the features that are on. An uninstall keeps them.
  install: true
  # Those of datadoghq.com. Any that something else installed is left alone.
  datadog: true

admission:
  # Namespaces in which a Role is enough to write NodeGroups, VPSieNodes and GcpGkeNodePools, and so
  # to spend money and delete machines. Elsewhere that takes a cluster-wide right.
  trustedNamespaces: []

serviceAccount:
  create: true
  # Empty: the name of the Deployment, or state-monitor-operator if that is the only feature.
  name: ''
  annotations: {}

rbac:
  create: true

# Empty: the chart creates a class above every ordinary workload.
priorityClassName: ''

networkPolicy:
  enabled: true
  # NetworkPolicy peers that may scrape /metrics. Empty: any.
  metricsFrom: []
  # NetworkPolicy egress rules. Empty: no limit, since cloud APIs have no fixed addresses.
  # Any rule shuts out the rest, so allow DNS, the API server, Temporal, the clouds and the sources.
  egress: []

monitoring:
  # These two need the Prometheus Operator.
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  alerts:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's sidecar.
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: '1'

resources:
  requests:
    cpu: 100m
    memory: 512Mi
  limits:
    memory: 2Gi

# These go into the pod as they are.
podLabels: {}
podAnnotations: {}
nodeSelector:
  kubernetes.io/os: linux
  # The image's platform, as docs/install.md builds it.
  kubernetes.io/arch: amd64
# Beside these, the pod tolerates a node that is not ready or unreachable for 20 s.
tolerations: []
affinity: {}
env: []
volumes: []
volumeMounts: []
# On OpenShift, set each of these to null.
podSecurityContext:
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
