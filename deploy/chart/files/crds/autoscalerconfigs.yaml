# Generated from core/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: autoscalerconfigs.autoscaler.vpsie.com
spec:
  group: autoscaler.vpsie.com
  scope: Cluster
  names:
    kind: AutoscalerConfig
    listKind: AutoscalerConfigList
    plural: autoscalerconfigs
    singular: autoscalerconfig
    shortNames:
      - asc
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: MaxWorkers
          type: integer
          jsonPath: .spec.globalSettings.maxClusterWorkers
        - name: MinNodes
          type: integer
          jsonPath: .spec.nodeGroupDefaults.minNodes
        - name: MaxNodes
          type: integer
          jsonPath: .spec.nodeGroupDefaults.maxNodes
        - name: DynamicCreation
          type: boolean
          jsonPath: .spec.globalSettings.enableDynamicNodeGroupCreation
        - name: Active
          type: boolean
          jsonPath: .status.active
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: Limits for the whole cluster, and defaults for its NodeGroups.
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
                nodeGroupDefaults:
                  description: Fills what a NodeGroup leaves out, without writing to it.
                  type: object
                  properties:
                    namespace:
                      description: Where dynamic groups are made. Default kube-system.
                      type: string
                      maxLength: 63
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                    minNodes:
                      description: For dynamic groups. Default 1.
                      type: integer
                      minimum: 0
                      maximum: 1000
                    maxNodes:
                      description: For dynamic groups. Default 10.
                      type: integer
                      minimum: 1
                      maximum: 1000
                    notes:
                      description: For dynamic groups.
                      type: string
                    resourceIdentifier:
                      description: "The VPSie cluster's UUID. Default: --resource-identifier, then the
                        Secret."
                      type: string
                      maxLength: 128
                    datacenterID:
                      description: Becomes a label on the nodes. It selects the sizes on offer only
                        where neither VPSie, --default-datacenter-id nor the
                        Secret names the datacenter.
                      type: string
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?)?$
                    kubeSizeID:
                      description: For groups that name no size. 0 is the same as none.
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    offeringIDs:
                      description: For groups that name no size.
                      maxItems: 500
                      type: array
                      items:
                        type: string
                        maxLength: 128
                        pattern: ^[A-Za-z0-9._-]+$
                    labels:
                      description: Each is added to the groups that do not set its key.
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
                    taints:
                      description: For groups that have no `taints` field.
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
                    scaleUpPolicy:
                      type: object
                      properties:
                        enabled:
                          description: Buy machines for pending pods. Default true.
                          type: boolean
                        stabilizationWindowSeconds:
                          description: "No effect: a pending pod never waits."
                          type: integer
                          minimum: 0
                          maximum: 1800
                        cpuThreshold:
                          description: "No effect: see headroom."
                          type: integer
                          minimum: 0
                          maximum: 100
                        memoryThreshold:
                          description: "No effect: see headroom."
                          type: integer
                          minimum: 0
                          maximum: 100
                    scaleDownPolicy:
                      type: object
                      properties:
                        enabled:
                          description: Remove nodes that are not needed. Default true.
                          type: boolean
                        stabilizationWindowSeconds:
                          description: How long a node must stay unneeded before it goes. Default 600, or
                            as optimizeFor says.
                          type: integer
                          minimum: 0
                          maximum: 3600
                        cooldownSeconds:
                          description: "The pause between rounds of removal. Default: 600 for drains, and
                            none for empty nodes."
                          type: integer
                          minimum: 0
                          maximum: 3600
                        cpuThreshold:
                          description: A node is underused below this share of its CPU, by requests.
                            Default 50.
                          type: integer
                          minimum: 0
                          maximum: 100
                        memoryThreshold:
                          description: The same for memory. Default 50.
                          type: integer
                          minimum: 0
                          maximum: 100
                    costOptimization:
                      type: object
                      properties:
                        enabled:
                          description: Replace nodes by cheaper ones. Default true.
                          type: boolean
                        minMonthlySavings:
                          description: The least that a replacement must save a month. Default 10.
                          type: number
                        requireApproval:
                          description: Hold each replacement for an `approve` signal. Default false.
                          type: boolean
                        strategy:
                          description: No effect.
                          type: string
                        optimizationInterval:
                          description: No effect.
                          type: string
                        maxPerformanceImpact:
                          description: No effect.
                          type: integer
                          minimum: 0
                          maximum: 100
                    project:
                      description: "No effect: the cluster decides the project."
                      type: string
                    osImageID:
                      description: "No effect: VPSie chooses the image."
                      type: string
                    sshKeyIDs:
                      description: "No effect: workers take no SSH key."
                      type: array
                      items:
                        type: string
                    tags:
                      description: "No effect: workers take no tags."
                      type: array
                      items:
                        type: string
                    spotConfig:
                      description: No effect.
                      type: object
                      properties:
                        enabled:
                          description: False buys no Spot machine, and replaces those that run. Default
                            true.
                          type: boolean
                        maxSpotPercentage:
                          description: No purchase takes the spot share of the group's nodes above this.
                            Default 80.
                          type: integer
                          minimum: 0
                          maximum: 100
                        fallbackToOnDemand:
                          description: Buy on demand while spot machines cannot be had. Default true.
                          type: boolean
                        interruptionGracePeriod:
                          description: "No effect: the provider decides."
                          type: string
                        allowedInterruptionRate:
                          description: No effect.
                          type: integer
                          minimum: 0
                          maximum: 100
                    kubernetesVersion:
                      description: "No effect: workers get their cluster's."
                      type: string
                  x-kubernetes-validations:
                    - rule: "!has(self.minNodes) || !has(self.maxNodes) || self.minNodes <=
                        self.maxNodes"
                      message: minNodes must not be above maxNodes
                      fieldPath: .minNodes
                globalSettings:
                  type: object
                  properties:
                    maxClusterWorkers:
                      description: "A cap on all nodes but the control plane, ours or not. Default 0:
                        no cap."
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    maxConcurrentScaleUps:
                      description: "Buy no more while this many machines are being provisioned.
                        Default: no limit."
                      type: integer
                      minimum: 1
                      maximum: 2147483647
                    maxConcurrentScaleDowns:
                      description: "Start no removal while this many machines are being removed.
                        Default: no limit."
                      type: integer
                      minimum: 1
                      maximum: 2147483647
                    scaleUpCooldownSeconds:
                      description: The pause between a group's rounds of purchases. Default 0.
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    scaleDownCooldownSeconds:
                      description: The default of every group's scaleDownPolicy.cooldownSeconds, up to
                        3600.
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    unschedulablePodGracePeriodSeconds:
                      description: No machine is bought for a younger pod. Default 0.
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    podEvictionTimeoutSeconds:
                      description: The default of every group's disruption.drain.timeout. 0 is the
                        same as none.
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    nodeReadyTimeoutSeconds:
                      description: "A machine whose Node is not Ready by then is Failed. Default:
                        --join-timeout."
                      type: integer
                      minimum: 60
                      maximum: 2147483647
                    enableDynamicNodeGroupCreation:
                      description: Create a NodeGroup for pending pods that no group suits. Default
                        false.
                      type: boolean
                    enableRebalancing:
                      description: The default of every group's costOptimization.enabled.
                      type: boolean
            status:
              type: object
              properties:
                active:
                  type: boolean
                  description: Only the AutoscalerConfig named `default` is active.
                message:
                  type: string
                lastUpdated:
                  type: string
                  format: date-time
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
