# A Prometheus rule file, and the spec of a PrometheusRule.
# Every replica exports the same gauges, so they are read with max; counters are summed.
groups:
  - name: vpsie-autoscaler
    rules:
      - alert: VpsieAutoscalerDown
        expr: absent(vpsie_autoscaler_leader == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No replica of the autoscaler leads, so nothing scales.
          description: >-
            Read `kubectl logs deploy/vpsie-autoscaler` and run `vpsie-autoscaler doctor`. If both
            look well, check that Prometheus scrapes it.

      - alert: VpsieAutoscalerCannotReachTemporal
        expr: max(vpsie_autoscaler_reconciliation_queue_depth) > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: Changes in the cluster are not reaching their workflows.
          description: >-
            Temporal is down, overloaded or refuses our key. Run `vpsie-autoscaler doctor` with the
            worker's Temporal flags. Nothing is lost; the work resumes when Temporal does.

      - alert: VpsieAutoscalerCannotDecide
        expr: max(vpsie_autoscaler_decisions_stalled) == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Purchases and removals cannot be decided or recorded.
          description: >-
            The leader's /readyz and its log give the cause, such as a full disk under Temporal or a
            planner that does not answer. Nothing is lost; the work resumes when the cause has gone.

      - alert: VpsieAutoscalerStepsFailing
        expr: >-
          sum by (controller) (rate(vpsie_autoscaler_controller_reconcile_errors_total[10m]))
          / sum by (controller) (rate(vpsie_autoscaler_controller_reconcile_total[10m])) > 0.25
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Over a quarter of the steps of the {{ $labels.controller }} workflows fail.
          description: >-
            Search the worker's log for "Activity failed". The line gives the cause, and the
            workflowId to open in the Temporal UI.

  - name: vpsie-autoscaler-nodes
    rules:
      - alert: VpsieAutoscalerPodsPending
        expr: max by (namespace) (vpsie_autoscaler_pending_pods_oldest_seconds) > 1200
        labels: { severity: warning }
        annotations:
          summary: A pod in {{ $labels.namespace }} has waited over 20 minutes for a node.
          description: Run `vpsie-autoscaler status`, which says why each pending pod gets no machine.

      - alert: VpsieAutoscalerGroupFull
        expr: >-
          max by (namespace, nodegroup) (vpsie_autoscaler_nodegroup_condition{condition="AtMaxCapacity"}) == 1
          and max by (namespace, nodegroup) (vpsie_autoscaler_nodegroup_max_nodes - vpsie_autoscaler_nodegroup_min_nodes) > 0
          and on () sum(vpsie_autoscaler_pending_pods_current) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.namespace }}/{{ $labels.nodegroup }} is at maxNodes while pods wait.'
          description: >-
            If `vpsie-autoscaler status` shows that they wait for this group, raise its cap with
            `vpsie-autoscaler resize {{ $labels.namespace }}/{{ $labels.nodegroup }} --max N`.

      - alert: VpsieAutoscalerGroupError
        expr: max by (namespace, nodegroup) (vpsie_autoscaler_nodegroup_condition{condition="Error"}) == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.namespace }}/{{ $labels.nodegroup }} cannot scale, or its machines fail.'
          description: >-
            Run `vpsie-autoscaler status {{ $labels.namespace }}/{{ $labels.nodegroup }}`; its blocker
            names the cause. For a size that is out of stock, allow a second one. For credentials,
            run `vpsie-autoscaler doctor`.

      - alert: VpsieAutoscalerGroupShort
        expr: >-
          max by (namespace, nodegroup) (vpsie_autoscaler_nodegroup_desired_nodes - vpsie_autoscaler_nodegroup_ready_nodes) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.namespace }}/{{ $labels.nodegroup }} has had too few Ready nodes for 30 minutes.'
          description: >-
            Run `vpsie-autoscaler status {{ $labels.namespace }}/{{ $labels.nodegroup }}` to see
            whether the group is paused, and what each machine waits for.

      - alert: VpsieAutoscalerRolledBack
        expr: max by (namespace, nodegroup) (vpsie_autoscaler_nodegroup_condition{condition="RolledBack"}) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.namespace }}/{{ $labels.nodegroup }} runs on its last good sizes, not those of its spec.'
          description: >-
            Read the RolledBack condition in `kubectl describe nodegroup`, then correct the sizes in
            the spec or put the old ones back.

      - alert: VpsieAutoscalerMachineStuckLeaving
        expr: >-
          max by (namespace, nodegroup, phase) (vpsie_autoscaler_vpsienode_phase_oldest_seconds{phase=~"Terminating|Deleting"}) > 3600
        labels: { severity: warning }
        annotations:
          summary: A machine of {{ $labels.namespace }}/{{ $labels.nodegroup }} has been {{ $labels.phase }} for an hour, and is still billed.
          description: >-
            Run `vpsie-autoscaler status`. Terminating names the pod or budget that it waits for.
            For Deleting, look at the machine in the provider's console.

      - alert: VpsieAutoscalerMachineNeedsAttention
        expr: >-
          max by (namespace, nodegroup, code) (max_over_time(vpsie_autoscaler_vpsienode_standing{code=~"Unproven|VPSDeleteFailed|DrainFailed|Brake"}[5m])) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: A machine of {{ $labels.namespace }}/{{ $labels.nodegroup }} cannot be removed ({{ $labels.code }}).
          description: >-
            Find it with `vpsie-autoscaler status`. Unproven: if it is ours, annotate its VPSieNode
            autoscaler.vpsie.com/confirmed=true. VPSDeleteFailed: the reason quotes the provider.
            DrainFailed: free the pod or budget that it names. Brake: mend the nodes that are not Ready.

      - alert: VpsieAutoscalerStopped
        expr: max(vpsie_autoscaler_stop_switch) == 1
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: The stop switch has been set for an hour, so no machine is bought or removed.
          description: When it has served its purpose, run `vpsie-autoscaler resume --all`.

      - alert: VpsieAutoscalerCostDoubled
        expr: >-
          sum(max by (namespace, nodegroup) (vpsie_autoscaler_nodegroup_cost_hourly))
          / sum(max by (namespace, nodegroup) (avg_over_time(vpsie_autoscaler_nodegroup_cost_hourly[1d]))) > 2
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: The machines cost over twice their average of the last day.
          description: >-
            Run `vpsie-autoscaler status` to find the group, and `vpsie-autoscaler explain node/NAME`
            for the pods that a machine was bought for. spec.limits.monthlyCost and --max-monthly-cost
            are hard caps.

      - alert: VpsieAutoscalerVpsieFailing
        expr: >-
          sum(rate(vpsie_autoscaler_vpsie_api_errors_total[10m]))
          / sum(rate(vpsie_autoscaler_vpsie_api_requests_total[10m])) > 0.25
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: Over a quarter of the requests to VPSie fail.
          description: >-
            Run `vpsie-autoscaler doctor`. If the credentials are refused, replace them in the Secret;
            no restart is needed. If VPSie limits our rate, lower --vpsie-rate-limit.

  - name: vpsie-autoscaler-gke
    rules:
      - alert: VpsieAutoscalerGoogleFailing
        expr: >-
          sum by (api, reason) (rate(vpsie_autoscaler_google_api_errors_total{api!="billing",reason!~"NotFound|AlreadyExists|Busy"}[10m]))
          / on (api) group_left sum by (api) (rate(vpsie_autoscaler_google_api_requests_total[10m])) > 0.25
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: Over a quarter of the requests to Google's {{ $labels.api }} API fail ({{ $labels.reason }}).
          description: >-
            For Denied, run `vpsie-autoscaler doctor` with the worker's Google flags; it names the
            missing permissions. For OverQuota or RateLimited, ask Google for more quota.

      - alert: VpsieAutoscalerNodePoolOutOfSync
        expr: max by (namespace, pool) (vpsie_autoscaler_gke_node_pool_synced) == 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: The node pool {{ $labels.namespace }}/{{ $labels.pool }} has differed from its spec for an hour.
          description: >-
            Run `kubectl describe gcpgkenodepool -n {{ $labels.namespace }} {{ $labels.pool }}`. Its
            Synced condition says what Google refused, or what the change waits for.

  - name: vpsie-autoscaler-workloads
    rules:
      - alert: VpsieAutoscalerStateMonitorBlocked
        expr: sum by (monitor, reason) (increase(vpsie_autoscaler_state_monitor_errors_total[5m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The StateMonitor {{ $labels.monitor }} cannot do its work ({{ $labels.reason }}).
          description: Its Ready condition, in `kubectl describe statemonitor {{ $labels.monitor }}`, names the cause.

      - alert: VpsieAutoscalerExternalMetricsFailing
        expr: max(vpsie_autoscaler_external_metrics{state="failing"}) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: An external metric has no fresh value, so what scales by it is held still.
          description: >-
            `kubectl get events -A --field-selector reason=ExternalMetricFailed` names the metric and
            the cause. Mend the query, the source's credentials, or whatever should report the data.

      - alert: VpsieAutoscalerCertificateExpiring
        expr: min by (source) (vpsie_autoscaler_metrics_api_certificate_expiry_timestamp_seconds) - time() < 3 * 86400
        for: 1h
        labels: { severity: critical }
        annotations:
          summary: The external metrics API's certificate expires within three days.
          description: >-
            With --external-metrics-cert-dir, renew what is mounted there. Otherwise the worker renews
            it, and its log says why it cannot. Once it has expired, no HPA gets an external metric.

      - alert: VpsieAutoscalerWatermarkInactive
        expr: max by (namespace, watermark) (vpsie_autoscaler_watermark_condition{condition="ScalingActive"}) == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The WatermarkPodAutoscaler {{ $labels.namespace }}/{{ $labels.watermark }} is not scaling its target.
          description: >-
            Its ScalingActive condition, in `kubectl describe watermarkpodautoscaler`, says why: a stale
            metric, too few Ready pods, or a target that is missing or scaled to 0.
