# Generated from core/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vpsienodes.autoscaler.vpsie.com
spec:
  group: autoscaler.vpsie.com
  scope: Namespaced
  names:
    kind: VPSieNode
    listKind: VPSieNodeList
    plural: vpsienodes
    singular: vpsienode
    shortNames:
      - vn
      - vns
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: VPS ID
          type: integer
          jsonPath: .spec.vpsieInstanceID
        - name: Node
          type: string
          jsonPath: .status.nodeName
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Instance Type
          type: string
          jsonPath: .spec.instanceType
        - name: NodeGroup
          type: string
          jsonPath: .spec.nodeGroupName
        - name: Why
          type: string
          jsonPath: .status.verdict.reason
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: The record of one machine, from the decision to buy it until it is
            gone.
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
                nodeGroupName:
                  type: string
                instanceType:
                  type: string
                  description: "The offering's id: a VPSie size, or a GKE node pool."
                resourceIdentifier:
                  description: The cluster that the machine belongs to.
                  type: string
                datacenterID:
                  type: string
                gke:
                  description: The cluster of a machine on GKE.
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
                      type: string
                      maxLength: 40
                      pattern: ^[a-z]([a-z0-9-]*[a-z0-9])?$
                      description: The cluster's region or zone.
                  required:
                    - project
                    - cluster
                    - location
                deletionPolicy:
                  description: Overrides the group's.
                  type: string
                  enum:
                    - Delete
                    - Retain
                grant:
                  description: The decision to buy. Nothing is bought without it.
                  type: object
                  properties:
                    plan:
                      type: string
                      description: The round of purchases that this machine belongs to.
                    reason:
                      type: string
                      description: Why it was bought, in words.
                    zone:
                      type: string
                    monthlyPrice:
                      type: number
                    cpu:
                      type: number
                      description: Cores, as sold.
                    memoryMB:
                      type: number
                      description: Memory in MiB, as sold.
                    spot:
                      type: boolean
                    machineType:
                      description: Set where the offering's id is not the type.
                      type: string
                    template:
                      description: A fingerprint of the offering at the time.
                      type: string
                    version:
                      description: The Kubernetes version that the offering had.
                      type: string
                    ownPool:
                      description: Its pool is one that the group creates.
                      type: boolean
                    adoptedUnder:
                      description: "Set if someone else bought it: a fingerprint of its group's sizes
                        at the time."
                      type: string
                    hold:
                      description: Keep the Node for the pods that are planned for it.
                      type: boolean
                    pods:
                      description: How many pending pods of each kind the plan put here.
                      type: array
                      items:
                        type: object
                        properties:
                          shape:
                            type: string
                          workload:
                            type: string
                          count:
                            type: integer
                            minimum: 0
                            maximum: 2147483647
                        required:
                          - shape
                          - count
                    workloads:
                      description: The workloads that it was bought for, as namespace/name, if there
                        are several. At most 20.
                      type: array
                      items:
                        type: string
                    replaces:
                      description: The VPSieNodes, as namespace/name, that go once this machine is
                        usable.
                      type: array
                      items:
                        type: string
                  required:
                    - plan
                    - reason
                    - monthlyPrice
                    - cpu
                    - memoryMB
                vpsieGroupID:
                  description: VPSie's own group for this size.
                  type: integer
                vpsieInstanceID:
                  description: The provider's number for the machine, if any.
                  type: integer
                vpsieNodeIdentifier:
                  description: The provider's id for the machine.
                  type: string
                nodeName:
                  type: string
                ipAddress:
                  type: string
                ipv6Address:
                  type: string
                project:
                  description: No effect.
                  type: string
                kubernetesVersion:
                  description: No effect.
                  type: string
                  pattern: ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$
                osImageID:
                  description: No effect.
                  type: string
                sshKeyIDs:
                  description: No effect.
                  type: array
                  items:
                    type: string
              required:
                - nodeGroupName
                - instanceType
            status:
              type: object
              properties:
                phase:
                  type: string
                  description: Pending, Provisioning, Provisioned, Joining, Ready, Terminating,
                    Deleting, Failed
                nodeName:
                  type: string
                nodeUID:
                  type: string
                  description: Distinguishes our Node from a later one with the same name.
                hostname:
                  type: string
                  description: Set once a machine has been claimed.
                vpsieStatus:
                  type: string
                  description: "Not written: VPSie gives workers no dependable status."
                lastError:
                  type: string
                observedGeneration:
                  type: integer
                resources:
                  type: object
                  properties:
                    cpu:
                      type: integer
                    memoryMB:
                      type: integer
                    diskGB:
                      type: integer
                    bandwidthGB:
                      type: integer
                  required:
                    - cpu
                    - memoryMB
                    - diskGB
                turn:
                  type: string
                  enum:
                    - Waiting
                    - Granted
                  description: Sizes that look alike are requested one size at a time.
                turnAt:
                  type: string
                  format: date-time
                  description: When this request was allowed to be sent.
                poolAwaitedSince:
                  type: string
                  format: date-time
                  description: Since when it has waited for its pool to be created.
                request:
                  type: object
                  properties:
                    sentAt:
                      type: string
                      format: date-time
                    answeredAt:
                      description: When the call ended, with an answer or without.
                      type: string
                      format: date-time
                    erred:
                      description: The provider answered with an error of its own.
                      type: boolean
                    outcome:
                      type: string
                      enum:
                        - Unclear
                        - Accepted
                        - Unresolved
                        - Refused
                      description: Unclear until the provider answers; Unresolved once nothing has
                        shown for a minute. Only Refused proves that there is no
                        machine.
                    unresolvedAt:
                      description: When it became Unresolved.
                      type: string
                      format: date-time
                    overdueAt:
                      description: The provisioning deadline has passed, and the provider listed no
                        machine for it.
                      type: string
                      format: date-time
                    stalled:
                      description: The provider lists or counts a machine that may be its own.
                      type: boolean
                    closedAt:
                      description: The wait for a late machine has ended, and the provider listed
                        none.
                      type: string
                      format: date-time
                    name:
                      description: The name that we chose, where the provider takes one.
                      type: string
                    id:
                      description: Makes the provider ignore a repeat of the request.
                      type: string
                    repeatedAt:
                      description: When it was last repeated under that id.
                      type: string
                      format: date-time
                    listedAt:
                      description: When the two fields below were read.
                      type: string
                      format: date-time
                    workersBefore:
                      description: Fingerprints of the workers that were there already, and so are not
                        this one.
                      type: string
                    countBefore:
                      description: The size of VPSie's group before the request.
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    traced:
                      description: "Where VPSie gives no dates: whether every listing since the call
                        has shown a worker for it."
                      type: boolean
                  required:
                    - sentAt
                    - outcome
                  description: Written before the provider is called, and at most once.
                granted:
                  type: string
                  description: "Written by the autoscaler when it grants the purchase: a
                    fingerprint of this UID and spec. Nothing is bought without
                    it."
                claim:
                  type: object
                  properties:
                    recordUID:
                      type: string
                      description: A copy of this VPSieNode has another UID, so it owns nothing.
                    hostname:
                      type: string
                    id:
                      description: The provider's id, by which the machine is deleted.
                      type: string
                    confirmed:
                      description: A person has confirmed that the machine is ours.
                      type: boolean
                    otherCandidates:
                      description: The other machines that a corrected answer may still name.
                      type: array
                      items:
                        type: string
                    restored:
                      description: The VPSieNode came from a backup, or from `adopt`.
                      type: boolean
                  required:
                    - recordUID
                    - hostname
                  description: The one machine that this VPSieNode may drain and delete.
                doubt:
                  type: object
                  properties:
                    reason:
                      type: string
                      enum:
                        - OtherMachines
                        - UnlistedMachines
                        - RequestUnconfirmed
                        - TooEarly
                        - UpgradeRunning
                        - UpgradeUnclear
                        - EvidenceLost
                        - Disputed
                    candidates:
                      type: array
                      items:
                        type: string
                      description: The other machines that may be the one that we bought, listed or
                        since gone.
                  required:
                    - reason
                    - candidates
                  description: Why it is not known which machine is ours.
                strangers:
                  type: string
                  description: Fingerprints of other people's instances in its pool and zone, on
                    GKE.
                unproven:
                  type: boolean
                  description: The machine may be someone else's, and is not deleted until
                    confirmed.
                failure:
                  type: object
                  properties:
                    code:
                      type: string
                    at:
                      type: string
                      format: date-time
                  required:
                    - code
                    - at
                verdict:
                  type: object
                  properties:
                    removable:
                      type: boolean
                    code:
                      type: string
                    reason:
                      type: string
                    since:
                      type: string
                      format: date-time
                    removal:
                      description: The removal that it waits for.
                      type: string
                      enum:
                        - Empty
                        - Underused
                        - Consolidated
                        - Drifted
                        - Expired
                        - Unhealthy
                        - Resized
                        - Deleted
                  required:
                    - removable
                    - code
                    - reason
                    - since
                  description: Why the node stays, or since when it has not been needed.
                retirement:
                  type: object
                  properties:
                    code:
                      type: string
                      enum:
                        - Empty
                        - Underused
                        - Consolidated
                        - Drifted
                        - Expired
                        - Unhealthy
                        - Resized
                        - Deleted
                    reason:
                      type: string
                    requestedBy:
                      type: string
                    requestedAt:
                      type: string
                      format: date-time
                    monthlySaving:
                      type: number
                    payback:
                      description: The sum that made its evictions worth while.
                      type: string
                    replacements:
                      description: The VPSieNodes, as namespace/name, that must be usable before the
                        drain starts.
                      type: array
                      items:
                        type: string
                  required:
                    - code
                    - reason
                    - requestedBy
                    - requestedAt
                  description: The decision to remove the machine.
                evictedPods:
                  type: array
                  items:
                    type: string
                  description: What the drain has evicted so far.
                drainFailedAt:
                  type: string
                  format: date-time
                  description: When a drain was last undone, or refused.
                drainFailure:
                  type: object
                  properties:
                    code:
                      type: string
                    reason:
                      type: string
                    pod:
                      description: The pod that blocked the drain, as namespace/name.
                      type: string
                    refused:
                      description: An admission webhook or policy refused that pod's eviction.
                      type: boolean
                    workload:
                      description: A fingerprint that the pod shares with its replicas.
                      type: string
                    replicasLeft:
                      description: How many of those the node still ran, if the drain had evicted
                        others.
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                    fingerprint:
                      description: Changes when the cause does.
                      type: string
                  required:
                    - code
                    - reason
                  description: Why the drain failed. No drain starts until this cause has changed.
                taintDrain:
                  type: object
                  properties:
                    state:
                      type: string
                      enum:
                        - Waiting
                        - Blocked
                        - Evicting
                    reason:
                      type: string
                    since:
                      type: string
                      format: date-time
                    slippedPods:
                      description: The UIDs of the pods that landed before the group's taints were on
                        the new node.
                      type: array
                      items:
                        type: string
                  required:
                    - state
                    - reason
                    - since
                  description: Set while the node runs pods that its group's taints rule out.
                vanished:
                  type: boolean
                  description: The provider no longer lists the machine, and its Node is not
                    Ready.
                rebuildingSince:
                  type: string
                  format: date-time
                  description: The provider is repairing or upgrading the machine.
                kubeletVersion:
                  type: string
                  description: Recorded where the provider upgrades machines.
                createdAt:
                  type: string
                  format: date-time
                adoptedAt:
                  type: string
                  format: date-time
                  description: When a machine that we did not buy was taken over.
                provisionedAt:
                  type: string
                  format: date-time
                joinedAt:
                  type: string
                  format: date-time
                readyAt:
                  type: string
                  format: date-time
                terminatingAt:
                  type: string
                  format: date-time
                deletionSentAt:
                  type: string
                  format: date-time
                  description: From here on, the machine can no longer be retained.
                deletedAt:
                  type: string
                  format: date-time
                  description: When the provider stopped listing the machine.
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
