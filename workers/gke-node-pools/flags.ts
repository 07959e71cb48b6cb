import type { Command } from 'commander';
import { UserError } from '../../core/errors.js';
import { SECOND } from '../../core/time.js';
import { addGroup, durationFrom, flag } from '../flag-values.js';
import { googleOptions } from '../google.js';

export interface NodePoolOptions {
  gkeNodePools: boolean;
  gkePoolSyncPeriod: number;
  gkePoolRetryPeriod: number;
}

export function addNodePoolFlags(command: Command): Command {
  return addGroup(command, 'GcpGkeNodePool', [
    flag(
      '--gke-pool-sync-period <duration>',
      'How often each pool is compared with its spec, to find outside changes',
      durationFrom(SECOND / 2),
      '60s',
    ),
    flag(
      '--gke-pool-retry-period <duration>',
      'The first wait after Google refuses a change. It doubles, up to 60 times this',
      durationFrom(SECOND / 2),
      '30s',
    ),
  ]);
}

export function nodePoolOptions(command: Command): NodePoolOptions {
  const flags = command.opts<Omit<NodePoolOptions, 'gkeNodePools'> & { gkeNodePools?: boolean }>();
  const hasGoogle = googleOptions(command) !== undefined;
  const { gkeNodePools = hasGoogle, gkePoolSyncPeriod, gkePoolRetryPeriod } = flags;
  if (gkeNodePools && !hasGoogle) {
    throw new UserError(
      '--gke-node-pools needs --google-secret-name or --google-workload-identity.',
    );
  }
  return { gkeNodePools, gkePoolSyncPeriod, gkePoolRetryPeriod };
}
