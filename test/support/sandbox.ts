// The sandbox and the control plane as tests start them, with less work in the background.
import * as controlPlane from '../../sandbox/control-plane.js';
import * as sandbox from '../../sandbox/sandbox.js';
import { quickTemporalLauncher } from './quick-temporal.js';

function lean(options) {
  return {
    // Only a watch with no resourceVersion waits for this, and no test makes one.
    etcdArgs: ['--experimental-watch-progress-notify-interval=10s'],
    ...options,
    apiServerArgs: ['--enable-priority-and-fairness=false', ...(options.apiServerArgs ?? [])],
  };
}

export const startSandbox = async (options: sandbox.SandboxOptions = {}) =>
  sandbox.startSandbox({ ...lean(options), temporalLauncher: await quickTemporalLauncher() });

export const startControlPlane = (options: controlPlane.ControlPlaneOptions) =>
  controlPlane.startControlPlane(lean(options));
