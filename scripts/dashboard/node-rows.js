import {
  GROUP,
  EACH_GROUP,
  all,
  chosen,
  perGroup,
  total,
  totalBy,
  rate,
  hourly,
  spread,
  stat,
  graph,
  seconds,
  perSecond,
} from './panels.js';

const HOURS_A_MONTH = 730;

const glance = [
  [
    stat('Ready nodes', total('nodegroup_ready_nodes')),
    stat('Pending pods', `sum(max by (namespace) (${all('pending_pods_current')}))`),
    stat('Monthly cost', `${total('nodegroup_cost_hourly')} * ${HOURS_A_MONTH}`),
    stat('Monthly saving to come', `sum(${totalBy('source', 'cost_savings_estimated_monthly')})`),
    stat('Leaders', `sum(${all('leader')})`),
    stat('Stop switch', `max(${all('stop_switch')})`, { unit: 'bool_on_off' }),
  ],
  [
    graph('Nodes', {
      ready: total('nodegroup_ready_nodes'),
      current: total('nodegroup_current_nodes'),
      desired: total('nodegroup_desired_nodes'),
      min: total('nodegroup_min_nodes'),
      max: total('nodegroup_max_nodes'),
    }),
    graph('Machines by phase', { '{{phase}}': totalBy('phase', 'vpsienode_phase') }),
    graph('Conditions that hold', {
      [`${EACH_GROUP} {{condition}}`]: `max by (${GROUP}, condition) (${chosen('nodegroup_condition')}) > 0`,
    }),
  ],
];

const requested = (resource) =>
  graph(
    `Requested ${resource}`,
    {
      [EACH_GROUP]: `avg by (${GROUP}) (${chosen(`node_utilization_${resource.toLowerCase()}_percent`)})`,
    },
    {
      unit: 'percent',
      description: "Requests as a share of allocatable, on a group's average node.",
    },
  );

const cost = [
  [
    graph('Monthly cost by group', {
      [EACH_GROUP]: `${perGroup('nodegroup_cost_hourly')} * ${HOURS_A_MONTH}`,
    }),
    graph('Monthly saving to come, by source', {
      '{{source}}': totalBy('source', 'cost_savings_estimated_monthly'),
    }),
    graph(
      'Monthly cost by namespace',
      {
        '{{namespace}}': `max by (namespace) (${all('namespace_cost_hourly')}) * ${HOURS_A_MONTH}`,
        '(idle)': `max(${all('idle_cost_hourly')}) * ${HOURS_A_MONTH}`,
      },
      { description: "All groups' machines, shared out by what the pods request." },
    ),
  ],
  [requested('CPU'), requested('memory')],
];

const growing = [
  [
    graph('Pending pods by namespace', {
      '{{namespace}}': `max by (namespace) (${all('pending_pods_current')})`,
    }),
    graph(
      'Longest wait of a pod',
      { '{{namespace}}': `max by (namespace) (${all('pending_pods_oldest_seconds')})` },
      seconds,
    ),
    graph('Unschedulable pods in the last hour', {
      '{{constraint}}': hourly('constraint', all('unschedulable_pods_total')),
    }),
  ],
  [
    graph('Decisions in the last hour', {
      '{{decision}} {{reason}}': hourly('decision, reason', chosen('scaling_decisions_total')),
    }),
    graph(
      'From decision to Ready',
      spread(chosen('node_provisioning_duration_seconds_bucket'), '1h'),
      seconds,
    ),
    graph('Pods, and the forecast', {
      running: total('nodegroup_pods'),
      'with the room that is held': total('nodegroup_forecast_pods'),
    }),
  ],
];

const shrinking = [
  [
    graph('Why machines stay or go', { '{{code}}': totalBy('code', 'vpsienode_standing') }),
    graph('Removals blocked in the last hour', {
      '{{reason}}': hourly('reason', chosen('scale_down_blocked_total')),
      '{{check_type}} check': hourly('check_type', chosen('safety_check_failures_total')),
    }),
  ],
  [
    graph('Replacements in the last hour', {
      '{{operation}} {{result}}': hourly(
        'operation, result',
        chosen('rebalancer_operations_total'),
      ),
      'nodes {{strategy}}': hourly('strategy', chosen('rebalancer_nodes_replaced_total')),
    }),
    graph(
      'From drain to deleted',
      spread(chosen('node_termination_duration_seconds_bucket'), '1h'),
      seconds,
    ),
  ],
];

const vpsie = [
  [
    graph(
      'Requests to VPSie',
      { '{{status}}': rate('status', all('vpsie_api_requests_total')) },
      perSecond,
    ),
    graph(
      'Requests to VPSie that failed or waited',
      {
        '{{error_type}}': rate('error_type', all('vpsie_api_errors_total')),
        '{{method}} waited': rate('method', all('vpsie_api_rate_limited_total')),
      },
      perSecond,
    ),
    graph(
      "VPSie's latency",
      spread(all('vpsie_api_request_duration_seconds_bucket'), '$__rate_interval'),
      seconds,
    ),
  ],
];

const worker = [
  [
    graph(
      'Steps',
      {
        '{{controller}} {{result}}': rate('controller, result', all('controller_reconcile_total')),
      },
      { unit: 'ops' },
    ),
    graph('Workflows waiting for a signal or a start', {
      '{{controller}}': `sum by (controller) (${all('reconciliation_queue_depth')})`,
    }),
    graph(
      'Memory',
      { '{{instance}}': `process_resident_memory_bytes and on (job, instance) ${all('leader')}` },
      { unit: 'bytes' },
    ),
  ],
];

export const NODE_ROWS = [
  { title: 'At a glance', lines: glance },
  { title: 'Cost', lines: cost },
  { title: 'Growing', lines: growing },
  { title: 'Shrinking', lines: shrinking },
  { title: 'The worker', lines: worker },
  { title: 'VPSie', lines: vpsie, collapsed: true },
];
