# Generated from core/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: datadogmetrics.datadoghq.com
spec:
  group: datadoghq.com
  scope: Namespaced
  names:
    kind: DatadogMetric
    listKind: DatadogMetricList
    plural: datadogmetrics
    singular: datadogmetric
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Active
          type: string
          jsonPath: .status.conditions[?(@.type=="Active")].status
        - name: Valid
          type: string
          jsonPath: .status.conditions[?(@.type=="Valid")].status
        - name: Value
          type: string
          jsonPath: .status.currentValue
        - name: References
          type: string
          jsonPath: .status.autoscalerReferences
        - name: Updated
          type: date
          jsonPath: .status.conditions[?(@.type=="Updated")].lastUpdateTime
        - name: Error
          type: string
          jsonPath: .status.conditions[?(@.type=="Error")].message
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: A Datadog query, served as the external metric
            `datadogmetric@namespace:name`.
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
                query:
                  type: string
                  minLength: 1
                  maxLength: 6000
                  description: One Datadog query that gives one series.
                maxAge:
                  description: "An older point is stale. Default: the provider's max_age, or three
                    rollups."
                  type: string
                  maxLength: 32
                  pattern: ^(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+)$
                timeWindow:
                  description: "How far back to query. Default: maxAge. Never less than
                    bucket_size or max_age."
                  type: string
                  maxLength: 32
                  pattern: ^(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+)$
                externalMetricName:
                  description: No effect. Datadog's agent sets it on the objects that it
                    generates.
                  type: string
              required:
                - query
            status:
              type: object
              properties:
                currentValue:
                  type: string
                  description: What is being served. Empty unless Valid.
                autoscalerReferences:
                  type: string
                  description: Who asks for it, such as hpa:shop/web.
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
                  description: Active, Valid, Error, and Updated, whose lastUpdateTime is the time
                    of the point.
