# Generated from core/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: statemonitors.monitor.example.com
spec:
  group: monitor.example.com
  scope: Cluster
  names:
    kind: StateMonitor
    listKind: StateMonitorList
    plural: statemonitors
    singular: statemonitor
    shortNames:
      - stmon
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Nodes
          type: integer
          jsonPath: .status.nodeCount
        - name: Desired
          type: integer
          jsonPath: .status.desiredReplicas
        - name: Current
          type: integer
          jsonPath: .status.currentReplicas
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Why
          type: string
          jsonPath: .status.conditions[0].message
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: Pods, or the replicas of a workload, in proportion to the size of
            the cluster.
          required:
            - spec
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
                nodesPerMonitor:
                  description: Replicas are ceil(nodes / this). With no other rule, 15.
                  type: integer
                  minimum: 1
                  maximum: 2147483647
                linear:
                  description: "In place of nodesPerMonitor: ratios to nodes and cores."
                  type: object
                  properties:
                    nodesPerReplica:
                      description: Fractions are allowed. 0 is the same as unset.
                      type: number
                      minimum: 0
                    coresPerReplica:
                      description: The same for cores. The larger count wins.
                      type: number
                      minimum: 0
                    min:
                      description: "The fewest replicas. Unset or 0: 1."
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    max:
                      description: The most replicas, over any other rule. 0 is no limit.
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    preventSinglePointFailure:
                      description: At least 2 replicas once there are 2 nodes.
                      type: boolean
                    includeUnschedulableNodes:
                      description: "Count cordoned nodes too, and those that are no longer Ready.
                        Unset: true."
                      type: boolean
                  x-kubernetes-validations:
                    - rule: (has(self.nodesPerReplica) && self.nodesPerReplica > 0.0) ||
                        (has(self.coresPerReplica) && self.coresPerReplica >
                        0.0)
                      message: set nodesPerReplica, coresPerReplica or both above 0
                    - rule: "!has(self.min) || !has(self.max) || self.max == 0 || self.min <=
                        self.max"
                      message: max must be at least min
                      fieldPath: .max
                ladder:
                  description: "In place of nodesPerMonitor: steps by nodes and cores."
                  type: object
                  properties:
                    nodesToReplicas:
                      description: Pairs of [threshold, replicas], in any order.
                      maxItems: 256
                      type: array
                      items:
                        minItems: 2
                        maxItems: 2
                        type: array
                        items:
                          type: integer
                          minimum: 0
                          maximum: 2147483647
                    coresToReplicas:
                      description: The same for cores. The larger count wins.
                      maxItems: 256
                      type: array
                      items:
                        minItems: 2
                        maxItems: 2
                        type: array
                        items:
                          type: integer
                          minimum: 0
                          maximum: 2147483647
                    min:
                      description: "The fewest replicas. Unset: 0."
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    max:
                      description: The most replicas, over any other rule. 0 is no limit.
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    includeUnschedulableNodes:
                      description: "Count cordoned nodes too, and those that are no longer Ready.
                        Unset: true."
                      type: boolean
                  x-kubernetes-validations:
                    - rule: "!has(self.min) || !has(self.max) || self.max == 0 || self.min <=
                        self.max"
                      message: max must be at least min
                      fieldPath: .max
                nodeSelector:
                  description: "The nodes that count. Unset: all."
                  type: object
                  properties:
                    matchLabels:
                      type: object
                      additionalProperties:
                        type: string
                    matchExpressions:
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        properties:
                          key:
                            type: string
                            minLength: 1
                          operator:
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                          values:
                            type: array
                            items:
                              type: string
                        required:
                          - key
                          - operator
                        x-kubernetes-validations:
                          - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) &&
                              size(self.values) > 0)
                            message: In and NotIn need values, and Exists and DoesNotExist take none
                            fieldPath: .values
                scaleDownDelay:
                  description: "How long a replica must have been surplus before it goes. Unset:
                    0."
                  type: string
                  maxLength: 32
                  pattern: ^(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+)$
                namespace:
                  default: monitoring
                  description: "Where the pods, or the scaleTargetRef, are. Unset: monitoring."
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                scaleTargetRef:
                  description: A workload to size, in place of own pods.
                  type: object
                  properties:
                    apiVersion:
                      type: string
                      enum:
                        - apps/v1
                    kind:
                      type: string
                      enum:
                        - Deployment
                        - StatefulSet
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  required:
                    - kind
                    - name
                monitorImage:
                  description: The pods' image. Required without scaleTargetRef.
                  type: string
                  pattern: ^\S+$
                resources:
                  description: The container's requests and limits.
                  type: object
                  properties:
                    requests:
                      type: object
                      additionalProperties:
                        anyOf:
                          - type: integer
                          - type: string
                        x-kubernetes-int-or-string: true
                        pattern: ^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                        maxLength: 32
                    limits:
                      type: object
                      additionalProperties:
                        anyOf:
                          - type: integer
                          - type: string
                        x-kubernetes-int-or-string: true
                        pattern: ^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                        maxLength: 32
                podTemplate:
                  description: The rest of each pod.
                  type: object
                  properties:
                    labels:
                      type: object
                      additionalProperties:
                        type: string
                      x-kubernetes-validations:
                        - rule: "!('app' in self) && !('monitor.example.com/name' in self)"
                          message: "app, monitor.example.com/name: these are set for you"
                    annotations:
                      type: object
                      additionalProperties:
                        type: string
                      x-kubernetes-validations:
                        - rule: "!('cluster-autoscaler.kubernetes.io/safe-to-evict' in self) &&
                            !('karpenter.sh/do-not-disrupt' in self) &&
                            !('karpenter.sh/do-not-evict' in self)"
                          message: "cluster-autoscaler.kubernetes.io/safe-to-evict,
                            karpenter.sh/do-not-disrupt,
                            karpenter.sh/do-not-evict: use podDisruptionBudget
                            to protect these pods"
                    command:
                      type: array
                      items:
                        type: string
                    args:
                      type: array
                      items:
                        type: string
                    env:
                      maxItems: 256
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            minLength: 1
                            maxLength: 253
                          value:
                            type: string
                          valueFrom:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        required:
                          - name
                        x-kubernetes-validations:
                          - rule: '!(self.name in ["MONITOR_INDEX","NODES_PER_MONITOR","NODE_NAME"])'
                            message: "MONITOR_INDEX, NODES_PER_MONITOR, NODE_NAME: these are set for you"
                            fieldPath: .name
                    envFrom:
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    ports:
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    readinessProbe:
                      description: What a rollout waits for.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    livenessProbe:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    securityContext:
                      description: The container's.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    volumeMounts:
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    imagePullPolicy:
                      type: string
                      enum:
                        - Always
                        - IfNotPresent
                        - Never
                    tolerations:
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    affinity:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nodeSelector:
                      description: Where the pods may run.
                      type: object
                      additionalProperties:
                        type: string
                    topologySpreadConstraints:
                      description: "Unset: across nodes, where possible. [] is none."
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    priorityClassName:
                      type: string
                    imagePullSecrets:
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    volumes:
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    terminationGracePeriodSeconds:
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                minReadySeconds:
                  description: "How long a new pod must be Ready before a rollout goes on. Unset:
                    0."
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                podDisruptionBudget:
                  description: "Unset: the pods have none."
                  type: object
                  properties:
                    minAvailable:
                      description: A count, or a share of the desired pods.
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 :
                            self.matches('^([0-9]{1,6}|(100|[0-9]{1,2})%)$')"
                          message: must be a count such as 3, or a percentage from 0% to 100%
                      maxLength: 32
                    maxUnavailable:
                      description: In place of minAvailable. Default 1.
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 :
                            self.matches('^([0-9]{1,6}|(100|[0-9]{1,2})%)$')"
                          message: must be a count such as 3, or a percentage from 0% to 100%
                      maxLength: 32
                  x-kubernetes-validations:
                    - rule: "!has(self.minAvailable) || !has(self.maxUnavailable)"
                      message: set minAvailable or maxUnavailable, not both
              x-kubernetes-validations:
                - rule: "(has(self.nodesPerMonitor) ? 1 : 0) + (has(self.linear) ? 1 : 0) +
                    (has(self.ladder) ? 1 : 0) <= 1"
                  message: set only one of nodesPerMonitor, linear and ladder
                - rule: has(self.monitorImage) || has(self.scaleTargetRef)
                  message: set monitorImage, or scaleTargetRef to size an existing workload
                  fieldPath: .monitorImage
                - rule: "!has(self.scaleTargetRef) || !has(self.monitorImage)"
                  message: monitorImage is for a StateMonitor's own pods, and cannot go with
                    scaleTargetRef
                  fieldPath: .monitorImage
                - rule: "!has(self.scaleTargetRef) || !has(self.resources)"
                  message: resources is for a StateMonitor's own pods, and cannot go with
                    scaleTargetRef
                  fieldPath: .resources
                - rule: "!has(self.scaleTargetRef) || !has(self.podTemplate)"
                  message: podTemplate is for a StateMonitor's own pods, and cannot go with
                    scaleTargetRef
                  fieldPath: .podTemplate
                - rule: "!has(self.scaleTargetRef) || !has(self.minReadySeconds)"
                  message: minReadySeconds is for a StateMonitor's own pods, and cannot go with
                    scaleTargetRef
                  fieldPath: .minReadySeconds
                - rule: "!has(self.scaleTargetRef) || !has(self.podDisruptionBudget)"
                  message: podDisruptionBudget is for a StateMonitor's own pods, and cannot go
                    with scaleTargetRef
                  fieldPath: .podDisruptionBudget
            status:
              type: object
              properties:
                nodeCount:
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                  description: The nodes that count.
                coreCount:
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                  description: Their allocatable cores, rounded up.
                calculatedReplicas:
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                  description: The rule's answer.
                held:
                  description: Higher counts that scaleDownDelay still keeps, and when each
                    stopped applying.
                  type: array
                  items:
                    type: object
                    properties:
                      replicas:
                        type: integer
                        minimum: 0
                        maximum: 2147483647
                      since:
                        type: string
                        format: date-time
                    required:
                      - replicas
                      - since
                desiredReplicas:
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                  description: The highest of calculatedReplicas and those held.
                currentReplicas:
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                  description: Pods that exist and are not terminating.
                readyReplicas:
                  description: Those that are Ready. Unset with scaleTargetRef.
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                updatedReplicas:
                  description: Up-to-date pods. Unset with scaleTargetRef.
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                phase:
                  type: string
                  enum:
                    - Ready
                    - Scaling
                lastUpdateTime:
                  type: string
                  format: date-time
                  description: When anything here last changed.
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
                  description: Ready, whose reason and message say what is in the way.
              required:
                - nodeCount
                - coreCount
                - calculatedReplicas
                - desiredReplicas
                - currentReplicas
                - phase
                - lastUpdateTime
                - conditions
