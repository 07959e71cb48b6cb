import type { Command } from 'commander';
import { LABEL_NAME } from '../../core/external-metrics/promql.js';
import * as read from '../flag-values.js';
import { addGroup, flag, toggle } from '../flag-values.js';

export function addExternalMetricFlags(command: Command): Command {
  addGroup(command, 'External metrics', [
    flag(
      '--datadog-config <file>',
      "The keys of Datadog's Cluster Agent, as in datadog.yaml. DD_* variables override them",
    ),
    flag(
      '--external-metrics-namespace <name>',
      'Where the ConfigMaps that hold the values go',
      read.namespaceName,
      'kube-system',
    ),
    toggle(
      '--external-metrics-isolate-namespaces',
      "An autoscaler gets only its own namespace's series and query resources",
      false,
    ),
    flag(
      '--query-env <names>',
      'Comma-separated variables that a query may read as %%env_NAME%%',
      read.list,
    ),
  ]);
  const connection = Object.entries({
    'url <url>': 'Its address, without /api/v1',
    'bearer-token-file <file>': 'Holds a token. Like each file here, it is read for every refresh',
    'username <name>': 'For basic authentication',
    'password-file <file>': "Holds that user's password",
    'headers-dir <dir>': 'Holds a file for each extra header, such as X-Scope-OrgID',
    'tls-ca <file>': "The CA of the server's certificate. Unset: the system's",
    'tls-cert <file>': 'A client certificate, for mutual TLS',
    'tls-key <file>': "That certificate's key",
    'tls-server-name <name>': "The name on the server's certificate, if not the address's",
  }).map(([usage, help]) => flag(`--prometheus-${usage}`, help));
  return addGroup(command, 'Prometheus as a source', [
    ...connection,
    flag(
      '--prometheus-namespace-label <label>',
      "The label by which a plain metric name is narrowed to the autoscaler's namespace",
      (text) =>
        LABEL_NAME.test(text) ? text : read.refuse('a Prometheus label, such as namespace'),
      'namespace',
    ),
  ]);
}
