# Generated from core/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gcpgkenodepools.autoscaler.vpsie.com
spec:
  group: autoscaler.vpsie.com
  scope: Namespaced
  names:
    kind: GcpGkeNodePool
    listKind: GcpGkeNodePoolList
    plural: gcpgkenodepools
    singular: gcpgkenodepool
    shortNames:
      - gkenp
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Cluster
          type: string
          jsonPath: .spec.clusterName
        - name: Pool
          type: string
          jsonPath: .status.nodePoolName
        - name: Nodes
          type: integer
          jsonPath: .status.currentNodeCount
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: State
          type: string
          jsonPath: .status.conditions[?(@.type=="Synced")].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: A node pool of a GKE cluster, which is created and then kept as
            declared.
          required:
            - spec
          x-kubernetes-validations:
            - rule: size(self.metadata.name) <= 63 && (has(self.spec.nodePoolName) ||
                self.metadata.name.matches('^[a-z]([a-z0-9-]{0,38}[a-z0-9])?$'))
              message: metadata.name must be up to 40 lower-case letters, digits and -,
                starting with a letter (up to 63 with spec.nodePoolName)
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                clusterProjectId:
                  type: string
                  maxLength: 100
                  pattern: ^([a-z0-9.-]+:)?[a-z0-9][a-z0-9-]*$
                  description: The project's id.
                clusterName:
                  type: string
                  maxLength: 40
                  pattern: ^[a-z]([a-z0-9-]*[a-z0-9])?$
                  description: The cluster that the pool belongs to.
                clusterLocation:
                  type: string
                  maxLength: 40
                  pattern: ^[a-z]([a-z0-9-]*[a-z0-9])?$
                  description: Needed only if two clusters of the project share a name.
                nodePoolName:
                  type: string
                  maxLength: 40
                  pattern: ^[a-z]([a-z0-9-]*[a-z0-9])?$
                  description: "Default: this resource's name. A change needs a replacement."
                id:
                  type: string
                  maxLength: 63
                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                  description: Becomes the label resource_id.
                org:
                  type: string
                  maxLength: 63
                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                  description: Becomes the label organization.
                env:
                  type: string
                  maxLength: 63
                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                  description: Becomes the label environment.
                nodeCount:
                  type: integer
                  minimum: 0
                  maximum: 1000
                  description: Per zone. If a NodeGroup scales the pool, only its first size.
                autoscaling:
                  type: object
                  properties:
                    minNodes:
                      description: Per zone. Default 0.
                      type: integer
                      minimum: 0
                      maximum: 1000
                    maxNodes:
                      description: Per zone.
                      type: integer
                      minimum: 1
                      maximum: 1000
                    totalMinNodes:
                      description: For the whole pool, in place of minNodes.
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    totalMaxNodes:
                      description: For the whole pool, in place of maxNodes.
                      type: integer
                      minimum: 1
                      maximum: 2147483647
                    locationPolicy:
                      description: Default BALANCED.
                      type: string
                      enum:
                        - BALANCED
                        - ANY
                  x-kubernetes-validations:
                    - rule: "has(self.maxNodes) ? !has(self.totalMinNodes) && !has(self.totalMaxNodes)
                        : has(self.totalMaxNodes) && !has(self.minNodes)"
                      message: must have maxNodes or totalMaxNodes, and may not mix bounds per zone
                        with total ones
                    - rule: "!has(self.minNodes) || !has(self.maxNodes) || self.minNodes <=
                        self.maxNodes"
                      message: minNodes must not be above maxNodes
                      fieldPath: .minNodes
                    - rule: "!has(self.totalMinNodes) || !has(self.totalMaxNodes) ||
                        self.totalMinNodes <= self.totalMaxNodes"
                      message: totalMinNodes must not be above totalMaxNodes
                      fieldPath: .totalMinNodes
                  description: GKE's own autoscaler, in place of nodeCount.
                nodeLocations:
                  minItems: 1
                  maxItems: 16
                  type: array
                  items:
                    type: string
                    maxLength: 63
                    pattern: ^[a-z]([a-z0-9-]*[a-z0-9])?$
                  description: "The pool's zones. Unset: the cluster's."
                machineType:
                  type: string
                  maxLength: 63
                  pattern: ^[a-z]([a-z0-9-]*[a-z0-9])?$
                  description: Default e2-medium.
                diskSizeGb:
                  type: integer
                  minimum: 10
                  maximum: 65536
                  description: "Unset: GKE's choice, which is 100."
                diskType:
                  type: string
                  enum:
                    - pd-standard
                    - pd-balanced
                    - pd-ssd
                    - hyperdisk-balanced
                  description: Default pd-standard, or else the cheapest that the machine type can
                    boot from.
                imageType:
                  type: string
                  maxLength: 63
                  pattern: ^[A-Za-z][A-Za-z0-9_]*$
                  description: Default COS_CONTAINERD.
                serviceAccount:
                  type: string
                  maxLength: 254
                  pattern: ^(default|[^@\s]+@[^@\s]+)$
                  description: "The nodes' identity. Unset: GKE's choice. A change needs a
                    replacement."
                spot:
                  type: boolean
                  description: Use Spot VMs. A change needs a replacement.
                guestAccelerators:
                  maxItems: 4
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        maxLength: 63
                        pattern: ^[a-z]([a-z0-9-]*[a-z0-9])?$
                        description: Such as nvidia-l4.
                      count:
                        type: integer
                        minimum: 1
                        maximum: 16
                        description: On each node.
                      gpuPartitionSize:
                        type: string
                        maxLength: 63
                        pattern: ^\d+g\.\d+gb$
                      gpuDriverVersion:
                        type: string
                        enum:
                          - DEFAULT
                          - LATEST
                          - INSTALLATION_DISABLED
                    required:
                      - type
                      - count
                  description: GPUs. A change needs a replacement.
                nodeLabels:
                  type: object
                  additionalProperties:
                    type: string
                    maxLength: 63
                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                  maxProperties: 64
                  x-kubernetes-validations:
                    - rule: self.all(key,
                        key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                      message: every key must be a valid label key, such as example.com/tier
                    - rule: self.all(key, !key.startsWith('kubernetes.io/') &&
                        !key.startsWith('k8s.io/'))
                      message: keys under kubernetes.io/ and k8s.io/ are reserved
                  description: They win over the standard labels.
                resourceLabels:
                  type: object
                  additionalProperties:
                    type: string
                    maxLength: 63
                    pattern: ^[a-z0-9_-]*$
                  maxProperties: 56
                  x-kubernetes-validations:
                    - rule: self.all(key, key.matches('^[a-z][a-z0-9_-]{0,62}$'))
                      message: every key must be lower-case letters, digits, _ and -, starting with a
                        letter
                  description: On the VMs, for billing. They win over the standard labels. A
                    change recreates every node.
                networkTags:
                  maxItems: 60
                  type: array
                  items:
                    type: string
                    maxLength: 63
                    pattern: ^[a-z]([a-z0-9-]*[a-z0-9])?$
                  description: Beside the cluster's own tag.
                taints:
                  maxItems: 32
                  type: array
                  items:
                    type: object
                    properties:
                      key:
                        type: string
                        maxLength: 317
                      value:
                        type: string
                        maxLength: 63
                      effect:
                        type: string
                        maxLength: 32
                        description: NoSchedule, PreferNoSchedule or NoExecute.
                      timeAdded:
                        type: string
                        format: date-time
                    required:
                      - key
                      - effect
                    x-kubernetes-validations:
                      - rule: self.key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')
                          && !self.key.matches('^(kubernetes|k8s)[.]io/')
                        message: a taint key must be a valid label key, outside kubernetes.io/ and
                          k8s.io/
                        fieldPath: .key
                      - rule: "!has(self.value) ||
                          self.value.matches('^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61\
                          }[A-Za-z0-9])?)?$')"
                        message: a taint value must be a valid label value
                        fieldPath: .value
                      - rule: self.effect in ["NoSchedule","PreferNoSchedule","NoExecute"]
                        message: a taint effect must be NoSchedule, PreferNoSchedule or NoExecute
                        fieldPath: .effect
                  x-kubernetes-validations:
                    - rule: self.all(a, self.exists_one(b, a.key == b.key && a.effect == b.effect))
                      message: two taints may not share a key and an effect
                sysctls:
                  type: object
                  additionalProperties:
                    type: string
                    maxLength: 256
                  maxProperties: 56
                  x-kubernetes-validations:
                    - rule: self.all(key, key.matches('^[a-z][a-z0-9_-]*([.][a-zA-Z0-9_-]+)+$'))
                      message: every key must be a sysctl such as net.core.somaxconn
                  description: Kernel settings, from those that GKE allows.
                kubeletConfig:
                  type: object
                  properties:
                    cpuManagerPolicy:
                      type: string
                      enum:
                        - none
                        - static
                    cpuCfsQuota:
                      type: boolean
                    cpuCfsQuotaPeriod:
                      type: string
                      maxLength: 32
                      pattern: ^(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+)$
                      x-kubernetes-validations:
                        - rule: duration(self) >= duration('1ms') && duration(self) <= duration('1s')
                          message: must be from 1ms to 1s
                    podPidsLimit:
                      type: integer
                      minimum: 1024
                      maximum: 4194303
                management:
                  type: object
                  properties:
                    disableAutoUpgrade:
                      type: boolean
                    disableAutoRepair:
                      type: boolean
                upgradeSettings:
                  type: object
                  properties:
                    maxSurge:
                      description: Extra nodes while GKE replaces nodes. Default 2, or 1 in a
                        poolTemplate.
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    maxUnavailable:
                      description: Nodes that may be down meanwhile. Default 1, or 0 in a
                        poolTemplate.
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    strategy:
                      description: Default SURGE.
                      type: string
                      enum:
                        - SURGE
                        - BLUE_GREEN
                  x-kubernetes-validations:
                    - rule: "(has(self.maxSurge) ? self.maxSurge : 2) + (has(self.maxUnavailable) ?
                        self.maxUnavailable : 1) >= 1 && (has(self.maxSurge) ?
                        self.maxSurge : 2) + (has(self.maxUnavailable) ?
                        self.maxUnavailable : 1) <= 20"
                      message: maxSurge and maxUnavailable must add up to between 1 and 20
                    - rule: "!has(self.strategy) || self.strategy == 'SURGE' || !has(self.maxSurge) &&
                        !has(self.maxUnavailable)"
                      message: maxSurge and maxUnavailable have no meaning under BLUE_GREEN
                allowReplacement:
                  type: boolean
                  description: Drain, delete and create the pool for a change that needs it.
                    Default false.
                adoptExisting:
                  type: boolean
                  description: Take over a pool that exists already. It keeps every setting that
                    the spec leaves out, so the defaults of other fields do not
                    apply. Default false.
                deletionPolicy:
                  type: string
                  enum:
                    - Delete
                    - Retain
                  description: What deleting this resource does to the pool. Default Delete, and
                    Retain for an adopted pool.
                drain:
                  type: object
                  properties:
                    timeout:
                      description: A drain that empties no node for this long is undone. Default 10m.
                      type: string
                      maxLength: 32
                      pattern: ^(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+)$
                    deleteEmptyDirData:
                      description: Evict pods with emptyDir volumes, whose data is lost. Default
                        false.
                      type: boolean
                    force:
                      description: Go ahead whatever blocks a change, and at the timeout delete the
                        pods that are left, PDB or not. Default false.
                      type: boolean
              required:
                - clusterProjectId
                - clusterName
              x-kubernetes-validations:
                - rule: "has(self.nodeCount) ? !has(self.autoscaling) : has(self.autoscaling) ||
                    has(self.adoptExisting) && self.adoptExisting"
                  message: must have exactly one of nodeCount and autoscaling, or neither with
                    adoptExisting
            status:
              type: object
              properties:
                nodePoolName:
                  type: string
                instanceGroupUrls:
                  type: array
                  items:
                    type: string
                  description: One managed instance group for each zone.
                currentNodeCount:
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                  description: In all zones together.
                minNodes:
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                  description: As in the spec; nodeCount, for a fixed pool.
                maxNodes:
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                  description: As in the spec; nodeCount, for a fixed pool.
                observedGeneration:
                  type: integer
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
                        format: date-time
                      lastUpdateTime:
                        type: string
                        format: date-time
                    required:
                      - type
                      - status
                claim:
                  type: object
                  properties:
                    project:
                      type: string
                    location:
                      type: string
                    cluster:
                      type: string
                    pool:
                      type: string
                    origin:
                      description: How it became ours.
                      type: string
                      enum:
                        - Created
                        - Adopted
                    established:
                      type: boolean
                      description: It has been seen running, or was adopted.
                    madeFrom:
                      description: A digest of the fixed settings that we asked for, until it is seen
                        with them.
                      type: string
                  required:
                    - project
                    - location
                    - cluster
                    - pool
                    - established
                  description: The pool that is ours, recorded before it is created.
                applied:
                  type: object
                  properties:
                    nodeLabels:
                      type: array
                      items:
                        type: string
                    resourceLabels:
                      type: array
                      items:
                        type: string
                    taints:
                      type: array
                      items:
                        type: string
                    networkTags:
                      type: array
                      items:
                        type: string
                    sysctls:
                      type: array
                      items:
                        type: string
                  required:
                    - nodeLabels
                    - resourceLabels
                    - taints
                    - networkTags
                    - sysctls
                  description: The keys of the entries that we gave the pool. No other entry is
                    ever taken out.
                adoptedSettings:
                  type: string
                  description: An adopted pool's settings as JSON, for a pool that is made in its
                    place.
                initialNodeCount:
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                  description: Set once a NodeGroup has scaled the pool. While nodeCount equals
                    it, the size is left alone.
                operation:
                  type: object
                  properties:
                    name:
                      type: string
                    step:
                      description: What we asked of it.
                      type: string
                  required:
                    - name
                  description: Google's operation that is being waited for.
                draining:
                  type: boolean
                  description: The autoscaler may have cordoned nodes of the pool.
                drain:
                  type: object
                  properties:
                    step:
                      type: string
                      description: The request that follows it.
                    instances:
                      description: Those that a lower nodeCount takes out.
                      type: array
                      items:
                        type: string
                  required:
                    - step
                  description: The drain that is under way.
                pausedAutoscaling:
                  type: object
                  properties:
                    enabled:
                      type: boolean
                    minNodeCount:
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    maxNodeCount:
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    totalMinNodeCount:
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    totalMaxNodeCount:
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    locationPolicy:
                      type: string
                    autoprovisioned:
                      type: boolean
                  required:
                    - enabled
                  description: The settings of GKE's autoscaler, while it is turned off for a
                    drain.
                undoneDrains:
                  type: array
                  items:
                    type: object
                    properties:
                      pod:
                        type: string
                        description: The UID of the pod that did not leave.
                      generation:
                        type: integer
                      cause:
                        description: A digest of the pod's protection annotations and
                          PodDisruptionBudgets.
                        type: string
                      readyNodes:
                        description: How many nodes the cluster had.
                        type: integer
                        minimum: 0
                        maximum: 2147483647
                      until:
                        description: "For a refused dry run: when to ask again."
                        type: string
                        format: date-time
                      reason:
                        type: string
                    required:
                      - pod
                      - generation
                      - reason
                  description: The failed drain. It is not tried again until something recorded
                    here changes.
                retry:
                  type: object
                  properties:
                    at:
                      type: string
                      format: date-time
                    failures:
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    generation:
                      type: integer
                    reason:
                      type: string
                    message:
                      type: string
                    step:
                      description: The request that failed.
                      type: string
                    afterDrain:
                      description: Nodes had been drained for it.
                      type: boolean
                  required:
                    - at
                    - failures
                    - generation
                    - reason
                    - message
                  description: The last failure. Its request is not sent until its time, unless
                    the spec changes.
                earlierRetries:
                  type: array
                  items:
                    type: object
                    properties:
                      at:
                        type: string
                        format: date-time
                      failures:
                        type: integer
                        minimum: 0
                        maximum: 2147483647
                      generation:
                        type: integer
                      reason:
                        type: string
                      message:
                        type: string
                      step:
                        description: The request that failed.
                        type: string
                      afterDrain:
                        description: Nodes had been drained for it.
                        type: boolean
                    required:
                      - at
                      - failures
                      - generation
                      - reason
                      - message
                  description: Other requests that wait for their time.
