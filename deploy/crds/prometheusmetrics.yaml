# Generated from core/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: prometheusmetrics.autoscaler.vpsie.com
spec:
  group: autoscaler.vpsie.com
  scope: Namespaced
  names:
    kind: PrometheusMetric
    listKind: PrometheusMetricList
    plural: prometheusmetrics
    singular: prometheusmetric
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
          description: A PromQL query, served as the external metric
            `prometheusmetric@namespace:name`.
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
                  description: A PromQL expression that gives a scalar, or a vector of one series.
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
