import type { Option } from 'commander';
import { SECOND } from '../../core/time.js';
import * as read from '../flag-values.js';
import { flag } from '../flag-values.js';

export interface StateMonitorOptions {
  monitorNamespaces: string[];
  monitorSyncPeriod: number;
}

export function stateMonitorFlags(): Option[] {
  return [
    flag(
      '--monitor-namespaces <names>',
      'Comma-separated namespaces in which StateMonitors may have pods',
      (text) => read.list(text).map(read.namespaceName),
      'monitoring',
    ),
    flag(
      '--monitor-sync-period <duration>',
      'How often each StateMonitor is looked at, changed or not',
      read.durationFrom(SECOND),
      '60s',
    ),
  ];
}
