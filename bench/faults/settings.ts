// A run shortens the product's waits, so that it meets every deadline in a minute or two, and
// turns off what it does not use, so that many runs fit on a small host.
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

export const LEASE_RENEWAL = 4 * SECOND;

const UNUSED_APIS = [
  ...['autoscaling/v1', 'autoscaling/v2', 'batch/v1', 'certificates.k8s.io/v1'],
  'flowcontrol.apiserver.k8s.io/v1',
];
const CONTROLLERS = [
  ...['deployment', 'replicaset', 'disruption', 'garbagecollector', 'serviceaccount'],
  ...['nodelifecycle', 'taint-eviction-controller', 'podgc'],
];

export const LEAN_CONTROL_PLANE = {
  // Only a watch with no resourceVersion waits for this, and a run makes none.
  etcdArgs: ['--experimental-watch-progress-notify-interval=5s'],
  apiServerArgs: [
    '--enable-priority-and-fairness=false',
    `--runtime-config=${UNUSED_APIS.map((api) => `${api}=false`).join(',')}`,
  ],
  controllerManagerArgs: [
    '--node-monitor-grace-period=20s',
    `--controllers=${CONTROLLERS.join(',')}`,
  ],
};

/** A worker is killed too soon to gain from optimizing its code. */
export const LEAN_NODE = ['--no-opt'];
