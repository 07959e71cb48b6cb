// The chart's values.schema.json, by which Helm refuses a wrong value and names it.
import { Command } from 'commander';
import { z } from 'zod';
import { addWorkerFlags } from '../../dist/workers/flags.js';

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const NAME = `${LABEL}([.]${LABEL})*`;
const QUANTITY = '[0-9]+([.][0-9]+)?([kKMGTPE]i?|m)?';

const matching = (pattern) => z.string().regex(new RegExp(`^(${pattern})$`));
const unsetOr = (pattern) => matching(`|${pattern}`);
const section = z.strictObject;
const text = z.string();
const toggle = z.boolean();
const name = matching(NAME).max(253);
const namespace = matching(LABEL).max(63);
const optionalName = unsetOr(NAME).max(253);
const count = z.int32().min(0);
const strings = z.record(text, text);
const objects = z.array(z.looseObject({}));
const named = z.array(z.looseObject({ name: text }));
const quantities = z.record(text, z.union([z.number().min(0), matching(QUANTITY)]));
const tls = section({ caSecret: optionalName, clientSecret: optionalName, serverName: text });
const duration = matching('0|([0-9]+([.][0-9]+)?(ms|s|m|h))+');
/** `--set` passes a fraction as text. */
const amount = z.union([z.number().min(0), matching('[0-9]+([.][0-9]+)?')]);

/** Other values set these, because rights, mounts or ports follow from them. */
const SET_BY_THE_CHART = [
  /^(kubeconfig|context|vpsie|dry-run|require-managed-label|monitor-namespaces)$/,
  /^enable-provisioning-requests$/,
  /^(leader-election|temporal-|vpsie-secret-|google-secret-|google-workload-identity)/,
  /^(external-metrics|datadog|prometheus)-|-addr$/,
];
const CLOSED_GROUPS = ['Features:', 'Accepted with no effect:'];

/** What a flag takes, by the placeholder in its usage. */
const FLAG_VALUES = {
  '[bool]': toggle,
  '<duration>': z.union([duration, z.literal(0)]),
  '<count>': count,
  '<cores>': amount,
  '<amount>': amount,
  '<quantity>': matching('[0-9]+([.][0-9]+)?[MGTP]i?'),
  '<level>': z.enum(['debug', 'info', 'warn', 'error']),
  '<format>': z.enum(['json', 'console']),
};

const ABOVE_ZERO = { '<count>': count.min(1), '<duration>': duration.regex(/[1-9]/) };

function flags() {
  const open = addWorkerFlags(new Command()).options.filter(
    (flag) =>
      !SET_BY_THE_CHART.some((names) => names.test(flag.name())) &&
      !CLOSED_GROUPS.includes(flag.helpGroupHeading),
  );
  const valueOf = (flag) => {
    if (flag.name() === 'kube-size-id') return count;
    const [, placeholder] = flag.flags.split(' ');
    if (placeholder in ABOVE_ZERO && refusesZero(flag)) return ABOVE_ZERO[placeholder];
    return FLAG_VALUES[placeholder] ?? z.union([text, z.number()]);
  };
  return section(Object.fromEntries(open.map((flag) => [flag.name(), valueOf(flag)]))).partial();
}

function refusesZero(flag) {
  try {
    flag.parseArg('0');
    return false;
  } catch {
    return true;
  }
}

const features = {
  nodeScaling: section({
    enabled: toggle,
    requireManagedLabel: toggle,
    restartDeployments: toggle,
    patchPods: toggle.optional(),
  }),
  provisioningRequests: section({ enabled: z.union([toggle, z.literal('auto')]) }).optional(),
  stateMonitor: section({
    enabled: toggle,
    namespaces: z.array(namespace).min(1),
    createNamespaces: toggle,
    targetNamespaces: z.array(namespace),
    podAccountAnnotations: strings,
  }),
  externalMetrics: section({
    enabled: toggle,
    port: z.int().min(1024).max(65535).optional(),
    replaceProvider: toggle.optional(),
    isolateNamespaces: toggle.optional(),
    datadog: section({
      keysSecret: optionalName,
      site: unsetOr('([a-z0-9-]+[.])+[a-z]+'),
      configSecret: optionalName,
    }),
    prometheus: section({
      url: unsetOr('https?://[^@?#\\s]+'),
      tokenSecret: optionalName,
      username: text,
      passwordSecret: optionalName,
      headersSecret: optionalName.optional(),
      namespaceLabel: unsetOr('[a-zA-Z_][a-zA-Z0-9_]*').optional(),
      tls,
    }),
    tlsSecret: optionalName,
    apiServiceAnnotations: strings,
  }),
  watermark: section({ enabled: toggle }),
  gke: section({ secretName: optionalName, secretNamespace: namespace, workloadIdentity: toggle }),
  gkeNodePools: section({ enabled: toggle }),
  vpsie: section({
    enabled: toggle,
    secretNamespace: namespace,
    secretName: name,
    credentials: section({
      token: text,
      clientId: text,
      clientSecret: text,
      resourceIdentifier: text,
      datacenterId: text,
      url: matching('https?://.+'),
    }).partial(),
  }),
};

const worker = {
  replicas: count,
  dryRun: toggle,
  temporal: section({
    address: unsetOr('([A-Za-z0-9_.-]+|\\[[0-9a-fA-F:.]+\\]):[1-9][0-9]{0,4}'),
    namespace: text.min(1),
    apiKeySecret: optionalName,
    tls: tls.extend({ enabled: toggle }),
    storage: section({
      type: z.enum(['auto', 'volume', 'emptyDir']),
      size: matching('[1-9][0-9]*[MGT]i?'),
      storageClass: optionalName,
    }),
  }),
  leaderElection: section({ namespace, name: optionalName }),
  flags: flags(),
};

const surroundings = {
  crds: section({ install: toggle, datadog: toggle }),
  // `helm upgrade --reuse-values` leaves out a value that the installed chart lacks.
  admission: section({ trustedNamespaces: z.array(namespace) }).optional(),
  serviceAccount: section({ create: toggle, name: optionalName, annotations: strings }),
  rbac: section({ create: toggle }),
  priorityClassName: optionalName,
  networkPolicy: section({ enabled: toggle, metricsFrom: objects, egress: objects }),
  monitoring: section({
    serviceMonitor: section({
      enabled: toggle,
      interval: matching('[1-9][0-9]*[smh]'),
      labels: strings,
    }),
    alerts: section({ enabled: toggle, labels: strings }),
    dashboard: section({ enabled: toggle, labels: strings }),
  }),
  // Helm passes it to a chart that is another's dependency.
  global: z.looseObject({}).optional(),
};

const pod = section({
  resources: section({ requests: quantities, limits: quantities }).partial(),
  podLabels: strings,
  podAnnotations: strings,
  nodeSelector: strings,
  tolerations: objects,
  affinity: z.looseObject({}),
  env: named,
  volumes: named,
  volumeMounts: named,
  podSecurityContext: section({
    runAsUser: count.min(1),
    runAsGroup: count,
    fsGroup: count,
  }).partial(),
}).partial();

const image = section({
  repository: matching('([A-Za-z0-9.-]+(:[0-9]+)?/)?[a-z0-9._/-]+'),
  tag: unsetOr('[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}'),
  digest: unsetOr('sha256:[0-9a-f]{64}'),
  pullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']),
  pullSecrets: z.array(name),
});

export function valuesSchema() {
  const values = section({ image, ...features, ...worker, ...surroundings, ...pod.shape });
  return z.toJSONSchema(values, { target: 'draft-7' });
}
