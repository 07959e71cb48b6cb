import type { Command } from 'commander';
import { SECOND } from '../../core/time.js';
import * as read from '../flag-values.js';
import { addGroup, flag } from '../flag-values.js';

export interface StateMonitorOptions {
  stateMonitor: boolean;
  monitorNamespaces: string[];
  monitorSyncPeriod: number;
}

export function addStateMonitorFlags(command: Command): Command {
  return addGroup(command, 'StateMonitor', [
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
  ]);
}

export function stateMonitorOptions(command: Command): StateMonitorOptions {
  const { stateMonitor, monitorNamespaces, monitorSyncPeriod } =
    command.opts<StateMonitorOptions>();
  return { stateMonitor, monitorNamespaces, monitorSyncPeriod };
}
