import type { Command } from 'commander';
import type { Access } from '../../adapters/kubernetes/client.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { FRONT_PROXY_CONFIG } from '../../adapters/metrics-api/front-proxy.js';
import { secretOf } from '../../adapters/metrics-api/own-certificate.js';
import { API_SERVICE_NAME } from '../../adapters/metrics-api/routes.js';
import type { ObjectName } from '../../core/api/names.js';
import { to, WATCH } from '../access.js';
import * as read from '../flag-values.js';
import { addGroup, flag, type ListenAddress } from '../flag-values.js';

export interface MetricsApiOptions {
  address?: ListenAddress;
  service: ObjectName;
  certDir?: string;
}

export function addMetricsApiFlags(command: Command): Command {
  return addGroup(command, 'External metrics API', [
    flag(
      '--external-metrics-addr <address>',
      "Serves the API over TLS. Unset: the Datadog configuration's port, which is 8443",
      read.listenAddress,
    ),
    flag(
      '--external-metrics-service <namespace/name>',
      'The Service that the APIService names. Its certificate is kept in the Secret NAME-tls',
      serviceRef,
      'kube-system/vpsie-autoscaler-metrics-api',
    ),
    flag(
      '--external-metrics-cert-dir <dir>',
      'Holds tls.crt and tls.key, and is read again when they change. Unset: the worker issues its own',
    ),
  ]);
}

export function metricsApiOptions(command: Command): MetricsApiOptions {
  return {
    address: command.getOptionValue('externalMetricsAddr') as ListenAddress | undefined,
    service: command.getOptionValue('externalMetricsService') as ObjectName,
    certDir: read.textOf(command, 'externalMetricsCertDir'),
  };
}

export function metricsApiAccess(options: {
  metricsApi: MetricsApiOptions;
  dryRun: boolean;
}): Access[] {
  const { metricsApi, dryRun } = options;
  if (dryRun || metricsApi.address === 'off') return [];
  const toIssue = [
    ...to(['get', 'update'], Resource.secrets, secretOf(metricsApi.service)),
    ...to(['get', 'patch'], Resource.apiServices, { name: API_SERVICE_NAME }),
  ];
  return [
    ...to(['create'], Resource.subjectReviews),
    ...to(WATCH, Resource.configMaps, FRONT_PROXY_CONFIG),
    ...(metricsApi.certDir ? [] : toIssue),
  ];
}

function serviceRef(text: string): ObjectName {
  const [, namespace = '', name = ''] = /^([^/.]+)\/([^/.]+)$/.exec(text) ?? [];
  if (!name) read.refuse('a namespace and a name, such as kube-system/metrics-api');
  return { namespace: read.namespaceName(namespace), name: read.objectName(name) };
}
