import { counter, gauge } from './instruments.js';

const SCENARIO = ['scenario'] as const;

export const DRY_RUN_METRICS = {
  dryRunNodes: gauge(
    'Under --dry-run: the nodes that there are (actual), and that our plan would leave (planned).',
    SCENARIO,
  ),
  dryRunCostMonthly: gauge('What those nodes cost for a month.', SCENARIO),
  dryRunCostTotal: counter('What they have cost since the dry run started.', SCENARIO),
  dryRunUnpricedNodes: gauge('The nodes that those costs leave out, since their price is unknown.'),
};
