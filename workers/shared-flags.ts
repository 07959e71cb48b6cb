// The flags that the worker shares with other commands: where the cluster, its cloud and Temporal are.
import type { Command, Option } from 'commander';
import { PROVIDERS } from '../providers/registry.js';
import * as read from './flag-values.js';
import { addGroup, flag, providerFlag, toggle } from './flag-values.js';
import { addRequestFlags } from './provisioning-requests/flags.js';

/** For a command that talks to Kubernetes alone. */
export function addKubeconfigFlags(command: Command): Command {
  return addGroup(command, 'Cluster', [
    flag(
      '--kubeconfig <file>',
      "Unset: $KUBECONFIG, then the pod's service account, then ~/.kube/config",
    ),
    flag('--context <name>', "The kubeconfig's context. Unset: its current one"),
  ]);
}

/** Read them with `clusterOptions`. */
export function addClusterFlags(command: Command): Command {
  addKubeconfigFlags(command);
  addGroup(command, 'Cluster', [
    toggle(
      '--require-managed-label',
      'Leave a NodeGroup idle unless it is labelled autoscaler.vpsie.com/managed=true',
      false,
    ),
  ]);
  for (const { flags } of PROVIDERS) {
    addGroup(command, flags.heading, flags.shared.map(providerFlag));
  }
  addRequestFlags(command);
  return addCapFlags(command);
}

/** Read them with `limitOptions`. */
export function addCapFlags(command: Command): Command {
  return addGroup(command, 'Caps on the whole cluster', [
    flag('--max-nodes-total <count>', 'Nodes, ours or not', read.integerFrom(0)),
    flag('--max-cpu-total <cores>', 'CPU cores of all nodes', read.amount),
    flag('--max-memory-total <quantity>', 'Memory of all nodes, such as 512Gi', read.mebibytes),
    flag(
      '--max-monthly-cost <amount>',
      'Monthly price of the machines that we bought',
      read.amount,
    ),
  ]);
}

/** Read them with `temporalOptions`. */
export function addTemporalFlags(command: Command): Command {
  return addGroup(command, 'Temporal', [
    flag(
      '--temporal-address <host:port>',
      'A Temporal cluster or Temporal Cloud. Unset: the worker runs an embedded server',
      read.serverAddress,
    ).env('TEMPORAL_ADDRESS'),
    flag(
      '--temporal-namespace <name>',
      'One namespace serves one Kubernetes cluster',
      read.anyText,
      'default',
    ).env('TEMPORAL_NAMESPACE'),
    toggle('--temporal-tls', 'Use TLS. Unset: on with an API key or any other TLS flag'),
    flag('--temporal-tls-ca <file>', "The CA of the server's certificate. Unset: the system's"),
    flag('--temporal-tls-cert <file>', 'A client certificate, for mutual TLS'),
    flag('--temporal-tls-key <file>', "That certificate's key"),
    flag(
      '--temporal-tls-server-name <name>',
      "The name on the server's certificate, if not the address's",
    ),
    flag(
      '--temporal-api-key-file <file>',
      'Holds an API key, and is read again when it changes. Unset: $TEMPORAL_API_KEY',
    ),
  ]);
}

export function leaseFlags(): Option[] {
  return [
    flag(
      '--leader-election-id <name>',
      "The Lease's name",
      read.objectName,
      'vpsie-autoscaler-leader',
    ),
    flag(
      '--leader-election-namespace <name>',
      "The Lease's namespace",
      read.namespaceName,
      'kube-system',
    ),
  ];
}
