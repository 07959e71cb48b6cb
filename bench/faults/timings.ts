// The product's waits, cut down so that a run meets every deadline in a minute or two.
import { SECOND } from '../../core/time.js';

export const PROVISION_TIMEOUT = 20 * SECOND;
/** Longer than the leader's lease. */
export const FREEZE = 16 * SECOND;

export const WORKER_TIMINGS = [
  `--provision-timeout=${PROVISION_TIMEOUT}ms`,
  '--join-timeout=20s',
  '--unclear-add-timeout=5s',
  '--failed-vpsienode-ttl=20s',
  '--hold-timeout=5s',
  '--drain-settle=300ms',
  '--sweep-period=3s',
];

export const NODE_GRACE = '--node-monitor-grace-period=20s';
export const LEASE_RENEWAL = 4 * SECOND;
