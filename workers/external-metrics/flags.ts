import type { Command } from 'commander';
import * as read from '../flag-values.js';
import { addGroup, flag } from '../flag-values.js';

export function addExternalMetricFlags(command: Command): Command {
  addGroup(command, 'External metrics', [
    flag(
      '--datadog-config <file>',
      "The keys of Datadog's Cluster Agent, as in datadog.yaml. DD_* variables override them",
      read.anyText,
    ),
    flag(
      '--external-metrics-namespace <name>',
      'Where the ConfigMaps that hold the values go',
      read.namespaceName,
      'kube-system',
    ),
    flag(
      '--query-env <names>',
      'Comma-separated variables that a query may read as %%env_NAME%%',
      read.list,
    ),
  ]);
  return addGroup(
    command,
    'Prometheus as a source',
    Object.entries({
      'url <url>': 'Its address, without /api/v1',
      'bearer-token-file <file>':
        'Holds a token. Like each file here, it is read for every refresh',
      'username <name>': 'For basic authentication',
      'password-file <file>': "Holds that user's password",
      'tls-ca <file>': "The CA of the server's certificate. Unset: the system's",
      'tls-cert <file>': 'A client certificate, for mutual TLS',
      'tls-key <file>': "That certificate's key",
      'tls-server-name <name>': "The name on the server's certificate, if not the address's",
    }).map(([usage, help]) => flag(`--prometheus-${usage}`, help, read.anyText)),
  );
}
