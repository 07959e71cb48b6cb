# Generated from core/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodegroups.autoscaler.vpsie.com
spec:
  group: autoscaler.vpsie.com
  scope: Namespaced
  names:
    kind: NodeGroup
    listKind: NodeGroupList
    plural: nodegroups
    singular: nodegroup
    shortNames:
      - ng
      - ngs
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
        scale:
          specReplicasPath: .spec.replicas
          statusReplicasPath: .status.currentNodes
          labelSelectorPath: .status.selector
      additionalPrinterColumns:
        - name: Min
          type: integer
          jsonPath: .spec.minNodes
        - name: Max
          type: integer
          jsonPath: .spec.maxNodes
        - name: Desired
          type: integer
          jsonPath: .status.desiredNodes
        - name: Current
          type: integer
          jsonPath: .status.currentNodes
        - name: Ready
          type: integer
          jsonPath: .status.readyNodes
        - name: Paused
          type: boolean
          jsonPath: .spec.paused
          priority: 1
        - name: Monthly Cost
          type: number
          jsonPath: .status.monthlyCost
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: A set of machines that grows and shrinks with the pods that need
            them.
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
                minNodes:
                  type: integer
                  minimum: 0
                  maximum: 1000
                  description: The group never shrinks below this, unless a schedule sets another.
                maxNodes:
                  type: integer
                  minimum: 1
                  maximum: 1000
                  description: The group never grows beyond this, unless a schedule sets another.
                replicas:
                  description: Pins the size, as `kubectl scale` does. Remove it to scale by
                    demand again.
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                paused:
                  description: Start no purchase or removal. Default false.
                  type: boolean
                deletionPolicy:
                  description: Retain keeps the machines when the group or a VPSieNode is deleted.
                  type: string
                  enum:
                    - Delete
                    - Retain
                resourceIdentifier:
                  description: "The VPSie cluster's UUID. Default: --resource-identifier, then the
                    Secret."
                  type: string
                  maxLength: 128
                datacenterID:
                  description: Becomes a label on the nodes. It selects the sizes on offer only
                    where neither VPSie, --default-datacenter-id nor the Secret
                    names the datacenter.
                  type: string
                  maxLength: 63
                  pattern: ^([A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?)?$
                kubeSizeID:
                  description: The one size to buy. Overrides offeringIDs.
                  type: integer
                  minimum: 1
                  maximum: 2147483647
                offeringIDs:
                  description: "The sizes that may be bought, by id or name. Default: all of
                    them."
                  maxItems: 500
                  type: array
                  items:
                    type: string
                    maxLength: 128
                    pattern: ^[A-Za-z0-9._-]+$
                requirements:
                  maxItems: 32
                  type: array
                  items:
                    type: object
                    properties:
                      key:
                        type: string
                        maxLength: 317
                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                        description: Any label of an offering, such as autoscaler.vpsie.com/cpu,
                          autoscaler.vpsie.com/memory-gib or
                          autoscaler.vpsie.com/capacity-type.
                      operator:
                        type: string
                        enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          - Gt
                          - Lt
                      values:
                        description: Numbers need quotes.
                        maxItems: 200
                        type: array
                        items:
                          type: string
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                    required:
                      - key
                      - operator
                    x-kubernetes-validations:
                      - rule: "!(self.operator in ['In', 'NotIn']) || has(self.values) &&
                          size(self.values) > 0"
                        message: In and NotIn need at least one value
                        fieldPath: .values
                      - rule: "!(self.operator in ['Exists', 'DoesNotExist']) || !has(self.values) ||
                          size(self.values) == 0"
                        message: Exists and DoesNotExist take no values
                        fieldPath: .values
                      - rule: "!(self.operator in ['Gt', 'Lt']) || has(self.values) && size(self.values)
                          == 1 && self.values[0].matches('^[0-9]{1,18}$')"
                        message: Gt and Lt need exactly one whole number, such as ['16']
                        fieldPath: .values
                      - rule: "!(self.key in
                          [\"autoscaler.vpsie.com/cpu\",\"autoscaler.vpsie.com/memory\
                          -gib\"]) || !has(self.values) ||
                          self.values.all(value,
                          value.matches('^[0-9]{1,18}$'))"
                        message: cpu and memory-gib take whole numbers with no unit, such as '16'
                        fieldPath: .values
                      - rule: self.key != 'autoscaler.vpsie.com/capacity-type' || !has(self.values) ||
                          self.values.all(value, value in ["spot","on-demand"])
                        message: a capacity type is spot or on-demand
                        fieldPath: .values
                  description: The group buys only offerings whose labels meet all of these, and
                    replaces machines that do not.
                preferredInstanceType:
                  description: "The size, or GKE pool, to buy when no pod decides it. Default: the
                    cheapest."
                  type: string
                allowMixedInstances:
                  description: False buys only the preferred size, or else the first allowed.
                    Default true.
                  type: boolean
                kubernetesVersion:
                  description: The provider decides the version; a condition says when this one
                    differs.
                  type: string
                  pattern: ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$
                labels:
                  description: Put on every node of the group.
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
                  description: Put on every node of the group.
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
                notes:
                  description: Free text for people.
                  type: string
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
                gke:
                  description: "Scale node pools of GKE. Unset: the group buys from VPSie."
                  type: object
                  properties:
                    project:
                      type: string
                      maxLength: 100
                      pattern: ^([a-z0-9.-]+:)?[a-z0-9][a-z0-9-]*$
                      description: The project's id.
                    cluster:
                      type: string
                      maxLength: 40
                      pattern: ^[a-z]([a-z0-9-]*[a-z0-9])?$
                      description: The cluster that the autoscaler runs in.
                    location:
                      description: Needed only if two clusters of the project share a name.
                      type: string
                      maxLength: 40
                      pattern: ^[a-z]([a-z0-9-]*[a-z0-9])?$
                    nodePools:
                      description: "The pools to add nodes to. GKE's own autoscaling must be off in
                        them. Unset: the group creates its own pools."
                      minItems: 1
                      maxItems: 32
                      type: array
                      items:
                        type: string
                        maxLength: 40
                        pattern: ^[a-z]([a-z0-9-]*[a-z0-9])?$
                    poolTemplate:
                      description: The settings of the pools that the group creates. A change replaces
                        its nodes.
                      type: object
                      properties:
                        serviceAccount:
                          type: string
                          maxLength: 254
                          pattern: ^(default|[^@\s]+@[^@\s]+)$
                          description: "The nodes' identity. Default: that of the cluster's pools."
                        oauthScopes:
                          minItems: 1
                          maxItems: 32
                          type: array
                          items:
                            type: string
                            maxLength: 128
                            pattern: ^https:\/\/www[.]googleapis[.]com\/auth\/[a-z0-9._-]+$
                          description: "Default: the scopes that the cluster's pools with that account all
                            have."
                        imageType:
                          type: string
                          maxLength: 63
                          pattern: ^[A-Za-z][A-Za-z0-9_]*$
                          description: Default COS_CONTAINERD.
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
                          description: Machine types that cannot boot from it are not bought. Default
                            pd-balanced, or hyperdisk-balanced where the type
                            needs it.
                        localSsdCount:
                          type: integer
                          minimum: 1
                          maximum: 24
                          description: Local SSDs that hold ephemeral storage. Types that take none are
                            not bought.
                        bootDiskKmsKey:
                          type: string
                          maxLength: 512
                          pattern: ^projects\/[^/]+\/locations\/[^/]+\/keyRings\/[^/]+\/cryptoKeys\/[^/]+$
                          description: "Encrypts the boot disks. Default: the key of the cluster's pools,
                            if any has one."
                        secureBoot:
                          type: boolean
                          description: "Default: true if any of the cluster's pools has it."
                        privateNodes:
                          type: boolean
                          description: "No external IP address. Default: true if the cluster or any of its
                            pools has it."
                        subnetwork:
                          type: string
                          maxLength: 63
                          pattern: ^[a-z]([a-z0-9-]*[a-z0-9])?$
                          description: "One of the cluster's subnets. Default: GKE's choice among them."
                        podRange:
                          type: string
                          maxLength: 63
                          pattern: ^[a-z]([a-z0-9-]*[a-z0-9])?$
                          description: "The subnet's secondary range for pod addresses. Default: the
                            cluster's."
                        maxPodsPerNode:
                          type: integer
                          minimum: 8
                          maximum: 256
                          description: "Default: the cluster's."
                        networkTags:
                          maxItems: 60
                          type: array
                          items:
                            type: string
                            maxLength: 63
                            pattern: ^[a-z]([a-z0-9-]*[a-z0-9])?$
                          description: "For firewall rules and routes. Default: the tags that all of the
                            cluster's pools have."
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
                          description: On the VMs, for billing.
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
                          description: Labels that a node must have from its first moment. Others belong
                            in spec.labels.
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
                                  &&
                                  !self.key.matches('^(kubernetes|k8s)[.]io/')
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
                          description: Taints that a node must have from its first moment. Others belong
                            in spec.taints.
                        metadata:
                          type: object
                          additionalProperties:
                            type: string
                            maxLength: 4096
                          maxProperties: 56
                          x-kubernetes-validations:
                            - rule: self.all(key, key.matches('^[a-zA-Z0-9_-]{1,127}$'))
                              message: every key must be letters, digits, _ and -
                          description: The VMs' metadata.
                        gpuDriverVersion:
                          description: The driver that GKE installs on nodes with GPUs. Default DEFAULT.
                          type: string
                          enum:
                            - DEFAULT
                            - LATEST
                            - INSTALLATION_DISABLED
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
                          description: Auto-upgrade and auto-repair are on by default.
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
                                self.maxUnavailable : 1) >= 1 &&
                                (has(self.maxSurge) ? self.maxSurge : 2) +
                                (has(self.maxUnavailable) ? self.maxUnavailable
                                : 1) <= 20"
                              message: maxSurge and maxUnavailable must add up to between 1 and 20
                            - rule: "!has(self.strategy) || self.strategy == 'SURGE' || !has(self.maxSurge) &&
                                !has(self.maxUnavailable)"
                              message: maxSurge and maxUnavailable have no meaning under BLUE_GREEN
                    deleteEmptyPoolsAfter:
                      description: How long a pool that the group created may be empty before it is
                        deleted. Default 1h.
                      type: string
                      maxLength: 32
                      pattern: ^(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+)$
                    adoptedPools:
                      description: Written by `adopt --pool`, and removed by `hand-back`. A group with
                        no nodePools may buy from these too.
                      maxItems: 100
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            maxLength: 40
                          autoscaling:
                            description: "The settings of GKE's autoscaler, which `hand-back` restores.
                              Unset: it was off."
                            type: object
                            properties:
                              minNodeCount:
                                description: In each zone.
                                type: integer
                                minimum: 0
                                maximum: 2147483647
                              maxNodeCount:
                                description: In each zone.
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
                                description: GKE's node auto-provisioning made the pool.
                                type: boolean
                        required:
                          - name
                    prices:
                      description: Your discounts, or prices that stand in for Google's.
                      type: object
                      properties:
                        discounts:
                          description: Taken off the list price of a node's machine, GPUs and local SSDs.
                            The first that covers the node applies.
                          maxItems: 32
                          type: array
                          items:
                            type: object
                            properties:
                              percent:
                                type: number
                                minimum: 0
                                maximum: 99
                                description: How much less than the list price you pay.
                              families:
                                description: "The machine families that it covers. Unset: all."
                                minItems: 1
                                maxItems: 64
                                type: array
                                items:
                                  type: string
                                  maxLength: 16
                                  pattern: ^[a-z][a-z0-9]*$
                              capacityType:
                                description: "The capacity type that it covers. Unset: both."
                                type: string
                                enum:
                                  - on-demand
                                  - spot
                            required:
                              - percent
                        families:
                          description: Rates by machine family, such as n2.
                          type: object
                          additionalProperties:
                            type: object
                            properties:
                              cpu:
                                type: number
                                minimum: 0
                                exclusiveMinimum: true
                                description: One vCPU for an hour.
                              memory:
                                type: number
                                minimum: 0
                                exclusiveMinimum: true
                                description: One GiB for an hour.
                              spotCpu:
                                description: One Spot vCPU for an hour.
                                type: number
                                minimum: 0
                                exclusiveMinimum: true
                              spotMemory:
                                description: One Spot GiB for an hour.
                                type: number
                                minimum: 0
                                exclusiveMinimum: true
                            required:
                              - cpu
                              - memory
                          maxProperties: 64
                        nodePools:
                          description: The monthly price of one node, by pool. It wins over any rate.
                          type: object
                          additionalProperties:
                            type: number
                            minimum: 0
                            exclusiveMinimum: true
                          maxProperties: 32
                  required:
                    - project
                    - cluster
                  x-kubernetes-validations:
                    - rule: "!has(self.nodePools) || self.nodePools.all(a,
                        self.nodePools.exists_one(b, a == b))"
                      message: nodePools may name a pool only once
                      fieldPath: .nodePools
                    - rule: "!has(self.nodePools) || !has(self.poolTemplate)"
                      message: poolTemplate is for pools that the group creates, and cannot be set
                        together with nodePools
                      fieldPath: .poolTemplate
                spotConfig:
                  description: "Asks for Spot machines. Unset: none is bought, unless the
                    requirements name Spot or the group names only Spot pools."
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
                priority:
                  description: Groups with a higher priority are filled first, whatever the price.
                    Default 0.
                  type: integer
                  minimum: -2147483648
                  maximum: 2147483647
                limits:
                  description: Hard caps beside maxNodes. Machines that are being provisioned
                    count.
                  type: object
                  properties:
                    cpu:
                      description: Total cores of the machines.
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      pattern: ^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                      maxLength: 32
                    memory:
                      description: Total memory of the machines.
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      pattern: ^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                      maxLength: 32
                    nvidia.com/gpu:
                      description: Total GPUs of the machines, as their nodes offer them.
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    monthlyCost:
                      description: Total monthly price of the machines.
                      type: number
                      minimum: 0
                headroom:
                  description: Spare room, kept without placeholder pods.
                  type: object
                  properties:
                    pods:
                      description: Keep room for this many more pods of each shape.
                      maxItems: 16
                      type: array
                      items:
                        type: object
                        properties:
                          count:
                            type: integer
                            minimum: 0
                            maximum: 10000
                          requests:
                            type: object
                            additionalProperties:
                              anyOf:
                                - type: integer
                                - type: string
                              x-kubernetes-int-or-string: true
                              pattern: ^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                              maxLength: 32
                            description: The requests of one such pod.
                        required:
                          - count
                          - requests
                    percent:
                      description: Keep this share of the CPU and memory that the group's pods request
                        free too.
                      type: integer
                      minimum: 0
                      maximum: 1000
                devices:
                  maxItems: 32
                  type: array
                  items:
                    type: object
                    properties:
                      driver:
                        type: string
                        minLength: 1
                        maxLength: 63
                        description: The driver that publishes them.
                      count:
                        description: How many a node has. Default 1.
                        type: integer
                        minimum: 1
                        maximum: 1024
                      attributes:
                        description: What they all have, written as in a ResourceSlice.
                        type: object
                        additionalProperties:
                          type: object
                          properties:
                            int:
                              type: integer
                            bool:
                              type: boolean
                            string:
                              type: string
                              maxLength: 64
                            version:
                              type: string
                              maxLength: 64
                          x-kubernetes-validations:
                            - rule: "[has(self.int), has(self.bool), has(self.string),
                                has(self.version)].exists_one(x, x)"
                              message: an attribute must have exactly one of int, bool, string and version
                        maxProperties: 32
                      capacity:
                        description: The capacity of each, written as in a ResourceSlice.
                        type: object
                        additionalProperties:
                          type: object
                          properties:
                            value:
                              anyOf:
                                - type: integer
                                - type: string
                              x-kubernetes-int-or-string: true
                              pattern: ^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                              maxLength: 32
                          required:
                            - value
                        maxProperties: 32
                      offerings:
                        description: "The sizes or GKE pools that have them, by id or name. Default:
                          all."
                        maxItems: 500
                        type: array
                        items:
                          type: string
                          maxLength: 128
                    required:
                      - driver
                  description: The devices that new nodes will publish in ResourceSlices. What a
                    node has shown replaces them.
                labelAliases:
                  description: Each key is put on every node, with the value of the label that it
                    names. For pods that select on another autoscaler's labels.
                  type: object
                  additionalProperties:
                    type: string
                    maxLength: 317
                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                  maxProperties: 16
                  x-kubernetes-validations:
                    - rule: self.all(key,
                        key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                      message: every key must be a valid label key, such as example.com/tier
                    - rule: self.all(key, !key.startsWith('kubernetes.io/') &&
                        !key.startsWith('k8s.io/'))
                      message: keys under kubernetes.io/ and k8s.io/ are reserved
                startupTaints:
                  description: Taints that a new node carries until something else, such as a CNI,
                    lifts them.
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
                schedules:
                  description: While one is open, its fields stand in for the spec's. Machines are
                    Ready as it opens.
                  maxItems: 16
                  type: array
                  items:
                    type: object
                    properties:
                      schedule:
                        type: string
                        maxLength: 64
                        x-kubernetes-validations:
                          - rule: self.matches('(?i)^(@(yearly|annually|monthly|weekly|daily|hourly)|(([0-5]?[0-9])|([*]|([0-5]?[0-9])-([0-5]?[0-9]))(/([1-9]|[1-5][0-9]))?)(,(([0-5]?[0-9])|([*]|([0-5]?[0-9])-([0-5]?[0-9]))(/([1-9]|[1-5][0-9]))?))*
                              +(([01]?[0-9]|2[0-3])|([*]|([01]?[0-9]|2[0-3])-([01]?[0-9]|2[0-3]))(/([1-9]|1[0-9]|2[0-3]))?)(,(([01]?[0-9]|2[0-3])|([*]|([01]?[0-9]|2[0-3])-([01]?[0-9]|2[0-3]))(/([1-9]|1[0-9]|2[0-3]))?))*
                              +((0?[1-9]|[12][0-9]|3[01])|([*]|(0?[1-9]|[12][0-9]|3[01])-(0?[1-9]|[12][0-9]|3[01]))(/([1-9]|[12][0-9]|3[01]))?)(,((0?[1-9]|[12][0-9]|3[01])|([*]|(0?[1-9]|[12][0-9]|3[01])-(0?[1-9]|[12][0-9]|3[01]))(/([1-9]|[12][0-9]|3[01]))?))*
                              +((0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)|([*]|(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)-(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))(/([1-9]|1[0-2]))?)(,((0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)|([*]|(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)-(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))(/([1-9]|1[0-2]))?))*
                              +(([0-7]|sun|mon|tue|wed|thu|fri|sat)|([*]|([0-7]|sun|mon|tue|wed|thu|fri|sat)-([0-7]|sun|mon|tue|wed|thu|fri|sat))(/([1-7]))?)(,(([0-7]|sun|mon|tue|wed|thu|fri|sat)|([*]|([0-7]|sun|mon|tue|wed|thu|fri|sat)-([0-7]|sun|mon|tue|wed|thu|fri|sat))(/([1-7]))?))*)$')
                            message: must be a cron schedule of five fields, such as "0 9 * * mon-fri"
                          - rule: self.findAll('[0-9]{1,2}-[0-9]{1,2}').all(r, int(r.find('^[0-9]+')) <=
                              int(r.find('[0-9]+$')))
                            message: a range must run from low to high; write 22-2 as 22-23,0-2
                          - rule: "!self.matches('(?i)feb-(jan)|mar-(jan|feb)|apr-(jan|feb|mar)|may-(jan|fe\
                              b|mar|apr)|jun-(jan|feb|mar|apr|may)|jul-(jan|feb\
                              |mar|apr|may|jun)|aug-(jan|feb|mar|apr|may|jun|ju\
                              l)|sep-(jan|feb|mar|apr|may|jun|jul|aug)|oct-(jan\
                              |feb|mar|apr|may|jun|jul|aug|sep)|nov-(jan|feb|ma\
                              r|apr|may|jun|jul|aug|sep|oct)|dec-(jan|feb|mar|a\
                              pr|may|jun|jul|aug|sep|oct|nov)|tue-(mon)|wed-(mo\
                              n|tue)|thu-(mon|tue|wed)|fri-(mon|tue|wed|thu)|sa\
                              t-(mon|tue|wed|thu|fri)')"
                            message: a range must not wrap around; write fri-mon as fri-sun,mon
                          - rule: "!self.matches('(?i)^[^ ]+ +[^ ]+ +(3[01]([,-]3[01])* +(0?2|feb)|31
                              +(0?[2469]|11|feb|apr|jun|sep|nov)(,(0?[2469]|11|\
                              feb|apr|jun|sep|nov))*) +[*]$')"
                            message: must name a day that its month has
                        description: When it opens, as cron.
                      duration:
                        type: string
                        maxLength: 32
                        pattern: ^(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+)$
                        x-kubernetes-validations:
                          - rule: duration(self) >= duration('1s') && duration(self) <= duration('8784h')
                            message: must be from 1s to 8784h
                        description: How long it stays open from each start.
                      timeZone:
                        description: The schedule's time zone. Default UTC.
                        type: string
                        maxLength: 64
                        x-kubernetes-validations:
                          - rule: self.matches('^[A-Z]') && self != 'Local' &&
                              timestamp('2000-01-01T00:00:00Z').getHours(self)
                              >= 0
                            message: must be a time zone such as Europe/Berlin
                      minNodes:
                        description: Of those that are open, the highest holds.
                        type: integer
                        minimum: 0
                        maximum: 1000
                      maxNodes:
                        description: Of those that are open, the lowest holds.
                        type: integer
                        minimum: 0
                        maximum: 1000
                      headroom:
                        description: Of those that are open, the most holds.
                        type: object
                        properties:
                          pods:
                            description: Keep room for this many more pods of each shape.
                            maxItems: 16
                            type: array
                            items:
                              type: object
                              properties:
                                count:
                                  type: integer
                                  minimum: 0
                                  maximum: 10000
                                requests:
                                  type: object
                                  additionalProperties:
                                    anyOf:
                                      - type: integer
                                      - type: string
                                    x-kubernetes-int-or-string: true
                                    pattern: ^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                                    maxLength: 32
                                  description: The requests of one such pod.
                              required:
                                - count
                                - requests
                          percent:
                            description: Keep this share of the CPU and memory that the group's pods request
                              free too.
                            type: integer
                            minimum: 0
                            maximum: 1000
                    required:
                      - schedule
                      - duration
                    x-kubernetes-validations:
                      - rule: "!has(self.minNodes) || !has(self.maxNodes) || self.minNodes <=
                          self.maxNodes"
                        message: minNodes must not be above maxNodes
                        fieldPath: .minNodes
                      - rule: has(self.minNodes) || has(self.maxNodes) || has(self.headroom)
                        message: must set minNodes, maxNodes or headroom
                optimizeFor:
                  description: Cost removes nodes sooner and evicts more. Latency evicts less, and
                    holds more room for the pods that it expects. Cost holds
                    none. Default Balanced.
                  type: string
                  enum:
                    - Cost
                    - Balanced
                    - Latency
                preferencePolicy:
                  description: Respect buys for pods' soft spread, preferred affinity and
                    avoidance of PreferNoSchedule taints, and consolidation
                    never undoes them. Ignore takes the saving. Default Respect.
                  type: string
                  enum:
                    - Respect
                    - Ignore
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
                disruption:
                  type: object
                  properties:
                    budgets:
                      description: "How many nodes may be removed at once; the strictest wins.
                        Default: 10% for drains, and no limit for empty nodes."
                      maxItems: 16
                      type: array
                      items:
                        type: object
                        properties:
                          nodes:
                            anyOf:
                              - type: integer
                              - type: string
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                              - rule: "type(self) == int ? self >= 0 :
                                  self.matches('^([0-9]{1,6}|(100|[0-9]{1,2})%)\
                                  $')"
                                message: must be a count such as 3, or a percentage from 0% to 100%
                            description: A count, or a percentage of the group, rounded up.
                            maxLength: 32
                          reasons:
                            description: "The removals that it limits. Default: all but Unhealthy."
                            minItems: 1
                            maxItems: 6
                            type: array
                            items:
                              type: string
                              enum:
                                - Empty
                                - Underused
                                - Consolidated
                                - Drifted
                                - Expired
                                - Unhealthy
                          schedule:
                            description: "When it starts to apply, as cron. Default: always."
                            type: string
                            maxLength: 64
                            x-kubernetes-validations:
                              - rule: self.matches('(?i)^(@(yearly|annually|monthly|weekly|daily|hourly)|(([0-5]?[0-9])|([*]|([0-5]?[0-9])-([0-5]?[0-9]))(/([1-9]|[1-5][0-9]))?)(,(([0-5]?[0-9])|([*]|([0-5]?[0-9])-([0-5]?[0-9]))(/([1-9]|[1-5][0-9]))?))*
                                  +(([01]?[0-9]|2[0-3])|([*]|([01]?[0-9]|2[0-3])-([01]?[0-9]|2[0-3]))(/([1-9]|1[0-9]|2[0-3]))?)(,(([01]?[0-9]|2[0-3])|([*]|([01]?[0-9]|2[0-3])-([01]?[0-9]|2[0-3]))(/([1-9]|1[0-9]|2[0-3]))?))*
                                  +((0?[1-9]|[12][0-9]|3[01])|([*]|(0?[1-9]|[12][0-9]|3[01])-(0?[1-9]|[12][0-9]|3[01]))(/([1-9]|[12][0-9]|3[01]))?)(,((0?[1-9]|[12][0-9]|3[01])|([*]|(0?[1-9]|[12][0-9]|3[01])-(0?[1-9]|[12][0-9]|3[01]))(/([1-9]|[12][0-9]|3[01]))?))*
                                  +((0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)|([*]|(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)-(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))(/([1-9]|1[0-2]))?)(,((0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)|([*]|(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)-(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))(/([1-9]|1[0-2]))?))*
                                  +(([0-7]|sun|mon|tue|wed|thu|fri|sat)|([*]|([0-7]|sun|mon|tue|wed|thu|fri|sat)-([0-7]|sun|mon|tue|wed|thu|fri|sat))(/([1-7]))?)(,(([0-7]|sun|mon|tue|wed|thu|fri|sat)|([*]|([0-7]|sun|mon|tue|wed|thu|fri|sat)-([0-7]|sun|mon|tue|wed|thu|fri|sat))(/([1-7]))?))*)$')
                                message: must be a cron schedule of five fields, such as "0 9 * * mon-fri"
                              - rule: self.findAll('[0-9]{1,2}-[0-9]{1,2}').all(r, int(r.find('^[0-9]+')) <=
                                  int(r.find('[0-9]+$')))
                                message: a range must run from low to high; write 22-2 as 22-23,0-2
                          duration:
                            description: How long it applies from each start.
                            type: string
                            maxLength: 32
                            pattern: ^(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+)$
                          timeZone:
                            description: The schedule's time zone. Default UTC.
                            type: string
                            maxLength: 64
                            x-kubernetes-validations:
                              - rule: self.matches('^[A-Z]') && self != 'Local' &&
                                  timestamp('2000-01-01T00:00:00Z').getHours(self)
                                  >= 0
                                message: must be a time zone such as Europe/Berlin
                        required:
                          - nodes
                        x-kubernetes-validations:
                          - rule: has(self.schedule) == has(self.duration)
                            message: schedule and duration must be set together
                            fieldPath: .duration
                          - rule: "!has(self.duration) || self.duration.matches('[1-9]')"
                            message: a window must last longer than 0
                            fieldPath: .duration
                          - rule: "!has(self.timeZone) || has(self.schedule)"
                            message: timeZone needs a schedule
                            fieldPath: .timeZone
                    minNodeAge:
                      description: A younger node is not consolidated. Default 10m.
                      type: string
                      maxLength: 32
                      pattern: ^(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+)$
                    maxNodeAge:
                      description: "An older node is replaced. Default: no limit."
                      type: string
                      maxLength: 32
                      pattern: ^(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+)$
                    billingPeriod:
                      description: Keep an unneeded machine until shortly before its paid period ends.
                      type: string
                      maxLength: 32
                      pattern: ^(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+)$
                    drain:
                      type: object
                      properties:
                        timeout:
                          description: A drain that is blocked for this long is undone and names its
                            blocker. Default 10m.
                          type: string
                          maxLength: 32
                          pattern: ^(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+)$
                        force:
                          description: At the timeout, delete the pods that are left, PDB or not. Default
                            false.
                          type: boolean
                        deleteEmptyDirData:
                          description: "Evict pods that have an emptyDir volume, whose data is then lost.
                            Default false: such a pod keeps its node."
                          type: boolean
                        waitForJobs:
                          description: Let Jobs' pods finish on the cordoned node, within the timeout.
                            Default false.
                          type: boolean
                        surgeSingleReplica:
                          description: Have a one-replica Deployment's new pod Ready before the old goes.
                            Default false.
                          type: boolean
                    rollout:
                      type: object
                      properties:
                        maxSurge:
                          description: Nodes replaced at once, new machine first. Rounded up. Default 10%.
                          anyOf:
                            - type: integer
                            - type: string
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                            - rule: "type(self) == int ? self >= 0 :
                                self.matches('^([0-9]{1,6}|(100|[0-9]{1,2})%)$'\
                                )"
                              message: must be a count such as 3, or a percentage from 0% to 100%
                          maxLength: 32
                        maxUnavailable:
                          description: Nodes drained at once with no new machine first, if their pods fit
                            elsewhere. Rounded down. Default 0, or 1 while there
                            is no room to surge.
                          anyOf:
                            - type: integer
                            - type: string
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                            - rule: "type(self) == int ? self >= 0 :
                                self.matches('^([0-9]{1,6}|(100|[0-9]{1,2})%)$'\
                                )"
                              message: must be a count such as 3, or a percentage from 0% to 100%
                          maxLength: 32
                      x-kubernetes-validations:
                        - rule: "!(has(self.maxSurge) && string(self.maxSurge).matches('^0+%?$') &&
                            has(self.maxUnavailable) &&
                            string(self.maxUnavailable).matches('^0+%?$'))"
                          message: maxSurge and maxUnavailable must not both be 0
                          fieldPath: .maxUnavailable
                    repair:
                      type: object
                      properties:
                        enabled:
                          description: Replace broken nodes. Default true.
                          type: boolean
                        notReadyAfter:
                          description: How long a node may be NotReady. Default 5m.
                          type: string
                          maxLength: 32
                          pattern: ^(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+)$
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
                multiRegion:
                  description: "No effect: a VPSie cluster lives in one datacenter."
                  type: object
                  properties:
                    enabled:
                      type: boolean
                    datacenterIDs:
                      type: array
                      items:
                        type: string
                    distributionStrategy:
                      type: string
                    minNodesPerRegion:
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    weightedDistribution:
                      type: object
                      additionalProperties:
                        type: integer
                        minimum: -2147483648
                        maximum: 2147483647
                    primaryDatacenter:
                      type: string
              required:
                - minNodes
                - maxNodes
              x-kubernetes-validations:
                - rule: self.minNodes <= self.maxNodes
                  message: minNodes must not be above maxNodes
                  fieldPath: .minNodes
                - rule: "!has(self.schedules) || self.schedules.all(s, !has(s.minNodes) ||
                    has(s.maxNodes) || s.minNodes <= self.maxNodes)"
                  message: a schedule whose minNodes is above spec.maxNodes must set maxNodes too
                  fieldPath: .schedules
                - rule: "!has(self.schedules) || self.schedules.all(s, !has(s.maxNodes) ||
                    has(s.minNodes) || s.maxNodes >= self.minNodes)"
                  message: a schedule whose maxNodes is below spec.minNodes must set minNodes too
                  fieldPath: .schedules
                - rule: "!has(oldSelf.gke) || !has(oldSelf.gke.adoptedPools) || (has(self.gke) &&
                    has(self.gke.adoptedPools)) || (has(oldSelf.paused) &&
                    oldSelf.paused && has(self.paused) && self.paused)"
                  message: "without gke.adoptedPools, those pools would have no autoscaler: copy
                    the field into your manifest, use kubectl apply, or run
                    vpsie-autoscaler hand-back"
                - rule: "!has(self.gke) || !has(self.resourceIdentifier)"
                  message: resourceIdentifier is for VPSie, and cannot be set together with gke
                  fieldPath: .resourceIdentifier
                - rule: "!has(self.gke) || !has(self.datacenterID)"
                  message: datacenterID is for VPSie, and cannot be set together with gke
                  fieldPath: .datacenterID
                - rule: "!has(self.gke) || !has(self.kubeSizeID)"
                  message: kubeSizeID is for VPSie, and cannot be set together with gke
                  fieldPath: .kubeSizeID
                - rule: "!has(self.gke) || !has(self.offeringIDs)"
                  message: offeringIDs is for VPSie, and cannot be set together with gke
                  fieldPath: .offeringIDs
            status:
              type: object
              properties:
                currentNodes:
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                  description: Machines that are in service, being provisioned or being removed.
                desiredNodes:
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                  description: The size that the group is heading for.
                readyNodes:
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                monthlyCost:
                  type: number
                  description: The price of every machine that is being billed.
                prices:
                  type: array
                  items:
                    type: object
                    properties:
                      kind:
                        type: string
                        description: Live for the provider's API, BuiltIn for our table, or Stated for
                          the user's own.
                      description:
                        type: string
                        description: The source, in words.
                      asOf:
                        description: The day on which the prices were read from the provider.
                        type: string
                    required:
                      - kind
                      - description
                  description: Where the prices came from.
                selector:
                  type: string
                  description: Selects the group's VPSieNodes, for the scale subresource.
                vpsieGroupID:
                  type: integer
                  description: VPSie's own group, when the machines share one.
                observedGeneration:
                  type: integer
                workerNamespace:
                  type: string
                  description: Where the worker keeps the stop switch and its status, for the
                    commands.
                lastScaleTime:
                  type: string
                  format: date-time
                lastScaleUpTime:
                  type: string
                  format: date-time
                lastScaleDownTime:
                  type: string
                  format: date-time
                nodes:
                  type: array
                  items:
                    type: object
                    properties:
                      nodeName:
                        type: string
                      vpsID:
                        type: integer
                      instanceType:
                        type: string
                      status:
                        type: string
                        description: The phase.
                      monthlyPrice:
                        description: Set where the machine is billed at today's price.
                        type: number
                      ipAddress:
                        type: string
                      createdAt:
                        type: string
                        format: date-time
                      readyAt:
                        type: string
                        format: date-time
                    required:
                      - nodeName
                      - vpsID
                      - instanceType
                      - status
                failures:
                  type: array
                  items:
                    type: object
                    properties:
                      offering:
                        type: string
                      zone:
                        type: string
                      code:
                        type: string
                      plan:
                        type: string
                      boughtAt:
                        type: string
                        format: date-time
                      at:
                        type: string
                        format: date-time
                    required:
                      - offering
                      - code
                      - plan
                      - boughtAt
                      - at
                  description: Failed purchases whose VPSieNodes have expired. The back-off goes
                    on counting them.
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
                learned:
                  description: What joined nodes of each size really offered, less static pods. It
                    replaces the estimate.
                  type: array
                  items:
                    type: object
                    properties:
                      offering:
                        type: string
                      template:
                        type: string
                      allocatable:
                        type: object
                        additionalProperties:
                          type: string
                      labels:
                        type: object
                        additionalProperties:
                          type: string
                      attachLimits:
                        type: object
                        additionalProperties:
                          type: integer
                          minimum: 0
                          maximum: 2147483647
                      devices:
                        type: array
                        items:
                          type: object
                          properties:
                            driver:
                              type: string
                              minLength: 1
                              maxLength: 63
                              description: The driver that publishes them.
                            count:
                              description: How many a node has. Default 1.
                              type: integer
                              minimum: 1
                              maximum: 1024
                            attributes:
                              description: What they all have, written as in a ResourceSlice.
                              type: object
                              additionalProperties:
                                type: object
                                properties:
                                  int:
                                    type: integer
                                  bool:
                                    type: boolean
                                  string:
                                    type: string
                                    maxLength: 64
                                  version:
                                    type: string
                                    maxLength: 64
                              maxProperties: 32
                            capacity:
                              description: The capacity of each, written as in a ResourceSlice.
                              type: object
                              additionalProperties:
                                type: object
                                properties:
                                  value:
                                    anyOf:
                                      - type: integer
                                      - type: string
                                    x-kubernetes-int-or-string: true
                                    pattern: ^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                                    maxLength: 32
                                required:
                                  - value
                              maxProperties: 32
                            varying:
                              description: The attributes that differ between them, with a value for each
                                device.
                              type: object
                              additionalProperties:
                                type: array
                                items:
                                  type: object
                                  properties:
                                    int:
                                      type: integer
                                    bool:
                                      type: boolean
                                    string:
                                      type: string
                                      maxLength: 64
                                    version:
                                      type: string
                                      maxLength: 64
                            unmodelled:
                              description: A feature of theirs that plans do not model.
                              type: string
                          required:
                            - driver
                        description: The devices in its ResourceSlices.
                      bootSeconds:
                        description: The usual time from a purchase to Ready.
                        type: integer
                        minimum: 0
                        maximum: 2147483647
                    required:
                      - offering
                      - allocatable
                unhelpful:
                  description: Sizes that were bought for a kind of pod which then would not run
                    on them.
                  type: array
                  items:
                    type: object
                    properties:
                      offering:
                        type: string
                      shape:
                        type: string
                      until:
                        type: string
                        format: date-time
                    required:
                      - offering
                      - shape
                      - until
                ownPools:
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                      requestedAt:
                        description: Written before it is asked for, and kept until it is listed.
                        type: string
                        format: date-time
                      emptySince:
                        description: Since when it has had no machine.
                        type: string
                        format: date-time
                      occupiedAt:
                        description: When it was last found to hold a machine that is not ours.
                        type: string
                        format: date-time
                      retiredAt:
                        description: When it was chosen for deletion. Nothing is bought in it after.
                        type: string
                        format: date-time
                      retryAt:
                        description: When a refused deletion is tried again.
                        type: string
                        format: date-time
                      deletedAt:
                        description: When it was seen to be gone. Its name is not used for an hour.
                        type: string
                        format: date-time
                    required:
                      - name
                  description: The pools that the group has created.
                skippedOfferings:
                  type: array
                  items:
                    type: object
                    properties:
                      machineType:
                        description: "Unset: every type."
                        type: string
                      accelerator:
                        description: "Unset: with or without any."
                        type: string
                      zone:
                        description: "Unset: every zone."
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      revision:
                        type: string
                        description: It holds only for these requirements and this template.
                      until:
                        type: string
                        format: date-time
                    required:
                      - reason
                      - message
                      - revision
                      - until
                  description: What the provider would not create a pool for. It is not tried
                    again for a while.
                schedules:
                  type: array
                  items:
                    type: object
                    properties:
                      schedule:
                        type: string
                      open:
                        type: boolean
                      changesAt:
                        description: When it next opens or closes. Unset if no end is in sight.
                        type: string
                        format: date-time
                      message:
                        type: string
                    required:
                      - schedule
                      - open
                      - message
                  description: Where each valid schedule stands.
                slowestBoot:
                  type: object
                  properties:
                    seconds:
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    readyAt:
                      type: string
                      format: date-time
                  required:
                    - seconds
                    - readyAt
                  description: The longest recent time from a purchase to Ready. Schedules look
                    that far ahead.
                forecast:
                  type: object
                  properties:
                    history:
                      type: object
                      properties:
                        stepSeconds:
                          type: integer
                          minimum: 0
                          maximum: 2147483647
                        changedAt:
                          type: string
                          format: date-time
                          description: The start of the last step in `podCounts`.
                        podCounts:
                          type: string
                          description: The group's pods in each step, oldest first. `7x3` stands for `7 7
                            7`.
                        shapes:
                          type: array
                          items:
                            type: object
                            properties:
                              millicores:
                                type: integer
                                minimum: 0
                                maximum: 2147483647
                              memoryMiB:
                                type: integer
                                minimum: 0
                                maximum: 2147483647
                            required:
                              - millicores
                              - memoryMiB
                          description: A sample of the requests of its newest pods.
                      required:
                        - stepSeconds
                        - changedAt
                        - podCounts
                        - shapes
                    recent:
                      description: "Counts in shorter steps, with pending pods. Kept under
                        `optimizeFor: Latency`, while the group often grows."
                      type: object
                      properties:
                        stepSeconds:
                          type: integer
                          minimum: 0
                          maximum: 2147483647
                        changedAt:
                          type: string
                          format: date-time
                          description: The start of the last step in `podCounts`.
                        podCounts:
                          type: string
                          description: The group's pods in each step, oldest first. `7x3` stands for `7 7
                            7`.
                      required:
                        - stepSeconds
                        - changedAt
                        - podCounts
                    room:
                      description: The room that is held now.
                      type: object
                      properties:
                        pods:
                          type: integer
                          minimum: 0
                          maximum: 2147483647
                        method:
                          type: string
                          enum:
                            - Pattern
                            - Trend
                            - Bursts
                            - Rise
                        monthlyCost:
                          type: number
                          description: The room's share of the price of the group's machines.
                        usedPercent:
                          description: How much of this method's expected growth has lately come.
                          type: integer
                          minimum: 0
                          maximum: 2147483647
                      required:
                        - pods
                        - method
                        - monthlyCost
                  required:
                    - history
                  description: The group's recent demand, and the room that is held for the pods
                    that it expects.
                rollout:
                  type: object
                  properties:
                    phase:
                      type: string
                      enum:
                        - Complete
                        - Progressing
                        - RolledBack
                    revision:
                      type: string
                      description: A fingerprint of the spec's sizes.
                    updatedNodes:
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                      description: Serving machines that need no replacing.
                    outdatedNodes:
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                      description: Machines that are still to be removed.
                    startedAt:
                      type: string
                      format: date-time
                    requestedAt:
                      description: Machines older than this `roll` are replaced.
                      type: string
                      format: date-time
                    lastGood:
                      description: The sizes on which the group last settled.
                      type: object
                      properties:
                        kubeSizeID:
                          type: integer
                          minimum: -2147483648
                          maximum: 2147483647
                        offeringIDs:
                          type: array
                          items:
                            type: string
                        preferredInstanceType:
                          type: string
                        allowMixedInstances:
                          type: boolean
                        requirements:
                          type: array
                          items:
                            type: object
                            properties:
                              key:
                                type: string
                              operator:
                                type: string
                                enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                  - Gt
                                  - Lt
                              values:
                                type: array
                                items:
                                  type: string
                            required:
                              - key
                              - operator
                        poolTemplate:
                          description: The pool template, as JSON.
                          type: string
                    previous:
                      description: The sizes in use before lastGood.
                      type: object
                      properties:
                        kubeSizeID:
                          type: integer
                          minimum: -2147483648
                          maximum: 2147483647
                        offeringIDs:
                          type: array
                          items:
                            type: string
                        preferredInstanceType:
                          type: string
                        allowMixedInstances:
                          type: boolean
                        requirements:
                          type: array
                          items:
                            type: object
                            properties:
                              key:
                                type: string
                              operator:
                                type: string
                                enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                  - Gt
                                  - Lt
                              values:
                                type: array
                                items:
                                  type: string
                            required:
                              - key
                              - operator
                        poolTemplate:
                          description: The pool template, as JSON.
                          type: string
                    rollback:
                      description: Overrides the spec's sizes until they change, or until the next
                        `roll`.
                      type: object
                      properties:
                        to:
                          type: object
                          properties:
                            kubeSizeID:
                              type: integer
                              minimum: -2147483648
                              maximum: 2147483647
                            offeringIDs:
                              type: array
                              items:
                                type: string
                            preferredInstanceType:
                              type: string
                            allowMixedInstances:
                              type: boolean
                            requirements:
                              type: array
                              items:
                                type: object
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                    enum:
                                      - In
                                      - NotIn
                                      - Exists
                                      - DoesNotExist
                                      - Gt
                                      - Lt
                                  values:
                                    type: array
                                    items:
                                      type: string
                                required:
                                  - key
                                  - operator
                            poolTemplate:
                              description: The pool template, as JSON.
                              type: string
                        at:
                          type: string
                          format: date-time
                        reason:
                          type: string
                      required:
                        - to
                        - at
                        - reason
                  required:
                    - phase
                    - revision
                    - updatedNodes
                    - outdatedNodes
                  description: The progress of rolling replacement.
                proposal:
                  type: object
                  properties:
                    id:
                      type: string
                    summary:
                      type: string
                    remove:
                      type: array
                      items:
                        type: string
                      description: The VPSieNodes that would go, as namespace/name.
                    launch:
                      type: array
                      items:
                        type: string
                      description: The sizes that would be bought.
                    monthlySaving:
                      type: number
                    proposedAt:
                      type: string
                      format: date-time
                    approvedAt:
                      description: Set by the `approve` signal.
                      type: string
                      format: date-time
                  required:
                    - id
                    - summary
                    - remove
                    - launch
                    - monthlySaving
                    - proposedAt
                  description: A consolidation that waits for approval.
