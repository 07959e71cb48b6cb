import type { Command } from 'commander';
import { UserError } from '../../core/errors.js';
import { addGroup, flag, textOf, toggle } from '../flag-values.js';
import { googleOptions } from '../google.js';

export interface RequestOptions {
  /** The `processorInstance` that check-capacity requests must name. If it is empty, they must name none. */
  instance: string;
}

/** The names are Cluster Autoscaler's. */
export function addRequestFlags(command: Command): Command {
  return addGroup(command, 'ProvisioningRequest', [
    toggle(
      '--enable-provisioning-requests',
      'Serve ProvisioningRequests, as Kueue creates them. Unset: on, but off with Google credentials, since GKE serves them itself',
    ),
    flag(
      '--check-capacity-processor-instance <name>',
      'Serve only the check-capacity requests whose processorInstance is this. Unset: those with none',
    ),
  ]);
}

/** Undefined when requests are not served. */
export function requestOptions(command: Command): RequestOptions | undefined {
  const { enableProvisioningRequests: asked, nodeScaling = true } = command.opts<{
    enableProvisioningRequests?: boolean;
    nodeScaling?: boolean;
  }>();
  if (asked && !nodeScaling) {
    throw new UserError('--enable-provisioning-requests needs --node-scaling.');
  }
  const isOn = asked ?? (nodeScaling && googleOptions(command) === undefined);
  return isOn ? { instance: textOf(command, 'checkCapacityProcessorInstance') ?? '' } : undefined;
}
