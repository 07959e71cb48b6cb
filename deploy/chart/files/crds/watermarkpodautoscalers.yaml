# Generated from core/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: watermarkpodautoscalers.datadoghq.com
spec:
  group: datadoghq.com
  scope: Namespaced
  names:
    kind: WatermarkPodAutoscaler
    listKind: WatermarkPodAutoscalerList
    plural: watermarkpodautoscalers
    singular: watermarkpodautoscaler
    shortNames:
      - wpa
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Active
          type: string
          jsonPath: .status.conditions[?(@.type=="ScalingActive")].status
        - name: Value
          type: string
          jsonPath: .status.currentMetrics[0].*['currentValue','currentAverageValue']
        - name: Low
          type: string
          jsonPath: .spec..lowWatermark
        - name: High
          type: string
          jsonPath: .spec..highWatermark
        - name: Min
          type: integer
          jsonPath: .spec.minReplicas
        - name: Max
          type: integer
          jsonPath: .spec.maxReplicas
        - name: Replicas
          type: integer
          jsonPath: .status.currentReplicas
        - name: Desired
          type: integer
          jsonPath: .status.desiredReplicas
        - name: Dry Run
          type: string
          jsonPath: .status.conditions[?(@.type=="DryRun")].status
          priority: 1
        - name: Last Scale
          type: date
          jsonPath: .status.lastScaleTime
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: Scales a workload to keep a metric between two watermarks.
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
                scaleTargetRef:
                  type: object
                  properties:
                    apiVersion:
                      description: "Unset: apps/v1."
                      type: string
                      pattern: ^([a-z0-9][-a-z0-9.]*[/])?[a-z0-9]*$
                    kind:
                      type: string
                      minLength: 1
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[^/%]+$
                  required:
                    - kind
                    - name
                  description: Anything in this namespace that has a scale subresource.
                minReplicas:
                  description: "Unset: 1."
                  type: integer
                  minimum: 1
                  maximum: 2147483647
                maxReplicas:
                  type: integer
                  minimum: 1
                  maximum: 2147483647
                metrics:
                  description: The one that asks for most replicas wins.
                  maxItems: 32
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        enum:
                          - External
                          - Resource
                      external:
                        description: A value from external.metrics.k8s.io.
                        type: object
                        properties:
                          highWatermark:
                            description: "Scale up above this value. Unset: lowWatermark."
                            anyOf:
                              - type: integer
                              - type: string
                            x-kubernetes-int-or-string: true
                            pattern: ^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                            maxLength: 32
                          lowWatermark:
                            description: "Scale down below this value. Unset: highWatermark."
                            anyOf:
                              - type: integer
                              - type: string
                            x-kubernetes-int-or-string: true
                            pattern: ^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                            maxLength: 32
                          metricName:
                            type: string
                            maxLength: 253
                            pattern: ^[^/%]+$
                          metricSelector:
                            type: object
                            properties:
                              matchLabels:
                                type: object
                                additionalProperties:
                                  type: string
                              matchExpressions:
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
                                    values:
                                      type: array
                                      items:
                                        type: string
                                  required:
                                    - key
                                    - operator
                        required:
                          - metricName
                          - metricSelector
                        x-kubernetes-validations:
                          - rule: has(self.highWatermark) || has(self.lowWatermark)
                            message: set highWatermark, lowWatermark or both
                          - rule: "!has(self.highWatermark) || !has(self.lowWatermark) ||
                              !quantity(string(self.lowWatermark)).isGreaterTha\
                              n(quantity(string(self.highWatermark)))"
                            message: lowWatermark must not be above highWatermark
                            fieldPath: .lowWatermark
                      resource:
                        description: The pods' usage, from metrics.k8s.io, in cores or bytes.
                        type: object
                        properties:
                          highWatermark:
                            description: "Scale up above this value. Unset: lowWatermark."
                            anyOf:
                              - type: integer
                              - type: string
                            x-kubernetes-int-or-string: true
                            pattern: ^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                            maxLength: 32
                          lowWatermark:
                            description: "Scale down below this value. Unset: highWatermark."
                            anyOf:
                              - type: integer
                              - type: string
                            x-kubernetes-int-or-string: true
                            pattern: ^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                            maxLength: 32
                          name:
                            type: string
                            description: cpu or memory.
                          metricSelector:
                            type: object
                            properties:
                              matchLabels:
                                type: object
                                additionalProperties:
                                  type: string
                              matchExpressions:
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
                                    values:
                                      type: array
                                      items:
                                        type: string
                                  required:
                                    - key
                                    - operator
                            description: Which of the target's pods count.
                        required:
                          - name
                          - metricSelector
                        x-kubernetes-validations:
                          - rule: has(self.highWatermark) || has(self.lowWatermark)
                            message: set highWatermark, lowWatermark or both
                          - rule: "!has(self.highWatermark) || !has(self.lowWatermark) ||
                              !quantity(string(self.lowWatermark)).isGreaterTha\
                              n(quantity(string(self.highWatermark)))"
                            message: lowWatermark must not be above highWatermark
                            fieldPath: .lowWatermark
                    required:
                      - type
                    x-kubernetes-validations:
                      - rule: has(self.external) == (self.type == 'External') && has(self.resource) ==
                          (self.type == 'Resource')
                        message: type External goes with external, and type Resource with resource
                        fieldPath: .type
                recommender:
                  description: "Not supported: ScalingActive is False, and says so."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                algorithm:
                  description: "average divides the value by the ready replicas. Unset: absolute."
                  type: string
                  enum:
                    - absolute
                    - average
                tolerance:
                  description: "Widens both watermarks by this fraction. Unset or 0: 0.1."
                  x-kubernetes-preserve-unknown-fields: true
                scaleUpLimitFactor:
                  description: "The percentage of replicas that one step may add; 0 forbids any.
                    Unset: 50."
                  x-kubernetes-preserve-unknown-fields: true
                scaleDownLimitFactor:
                  description: "The percentage that one step may remove; 0 forbids any. Unset:
                    20."
                  x-kubernetes-preserve-unknown-fields: true
                upscaleForbiddenWindowSeconds:
                  description: "Scale-up cooldown. Unset or 0: 60."
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                downscaleForbiddenWindowSeconds:
                  description: "Scale-down cooldown. Unset or 0: 300."
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                upscaleDelayAboveWatermarkSeconds:
                  description: How long the value must stay above the high mark.
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                downscaleDelayBelowWatermarkSeconds:
                  description: How long it must stay below the low mark.
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                readinessDelaySeconds:
                  description: How long a pod that is starting on a node counts as ready.
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                minAvailableReplicaPercentage:
                  description: With a smaller share of the pods ready, nothing is scaled.
                  type: integer
                  minimum: 0
                  maximum: 100
                replicaScalingAbsoluteModulo:
                  description: Proposals are rounded up to a multiple of this.
                  type: integer
                  minimum: 1
                  maximum: 2147483647
                convergeTowardsWatermark:
                  description: Between the watermarks, keep scaling towards this one.
                  type: string
                  enum:
                    - ""
                    - highwatermark
                    - lowwatermark
                dryRun:
                  description: Report each scaling decision without applying it.
                  type: boolean
                tolerateZero:
                  description: "Scale on an external value of 0. Unset: false."
                  type: boolean
              required:
                - scaleTargetRef
                - maxReplicas
              x-kubernetes-validations:
                - rule: "!has(self.minReplicas) || self.minReplicas <= self.maxReplicas"
                  message: minReplicas must not be above maxReplicas
                  fieldPath: .minReplicas
                - rule: (has(self.metrics) && size(self.metrics) > 0) != has(self.recommender)
                  message: give at least one metric, and no recommender beside it
                  fieldPath: .metrics
            status:
              type: object
              properties:
                observedGeneration:
                  type: integer
                currentReplicas:
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                desiredReplicas:
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                  description: The next count, even while a window or a delay prevents it.
                currentMetrics:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      external:
                        type: object
                        properties:
                          metricName:
                            type: string
                          metricSelector:
                            type: object
                            properties:
                              matchLabels:
                                type: object
                                additionalProperties:
                                  type: string
                              matchExpressions:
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
                                    values:
                                      type: array
                                      items:
                                        type: string
                                  required:
                                    - key
                                    - operator
                          currentValue:
                            type: string
                        required:
                          - metricName
                          - currentValue
                      resource:
                        type: object
                        properties:
                          name:
                            type: string
                          currentAverageValue:
                            type: string
                        required:
                          - name
                          - currentAverageValue
                    required:
                      - type
                  description: The values compared to the watermarks.
                lastScaleTime:
                  type: string
                  format: date-time
                  description: Both forbidden windows are counted from here.
                scalingEventsCount:
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                lastConditionType:
                  type: string
                  description: The condition that changed last.
                lastConditionState:
                  type: string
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
