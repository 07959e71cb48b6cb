// Turns off what a fault run does not use, so that many runs fit on a small host.
import { NODE_GRACE } from './timings.js';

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
  controllerManagerArgs: [NODE_GRACE, `--controllers=${CONTROLLERS.join(',')}`],
};

/** A worker is killed long before optimizing its code would pay. */
export const LEAN_NODE = ['--no-opt'];
