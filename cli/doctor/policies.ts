// Whether the admission policies of deploy/chart/templates are in force.
import { unlessStatus, type KubeClient } from '../../adapters/kubernetes/client.js';
import { Resource, type ResourceType } from '../../adapters/kubernetes/paths.js';
import { API_GROUP, keyOf, type ObjectName } from '../../core/api/names.js';
import type { KubeObject } from '../../core/api/object.js';
import { failed, ok, skipped, warning, type Verdict } from '../../core/checks.js';

interface Policy extends KubeObject {
  spec?: { matchConditions?: { expression: string }[] };
}

interface Binding extends KubeObject {
  spec?: { policyName?: string; validationActions?: string[]; matchResources?: object };
}

const POLICIES = Resource.admissionPolicies;
/** A policy's name depends on how it was installed, and this label does not. */
const GUARDS = `${API_GROUP}/guards`;
const GUARDS_BY_KIND: Record<string, string[]> = {
  NodeGroup: ['machines', 'nodegroup-scalers', 'nodegroup-namespaces'],
  VPSieNode: ['machines', 'vpsienode-namespaces'],
  GcpGkeNodePool: ['machines', 'gcpgkenodepool-namespaces'],
  StateMonitor: ['statemonitors'],
};
const RISK = "so a right in one namespace may be enough to act with the worker's rights";

/** @param patcher The worker's service account, if it may patch pods. */
export async function checkPolicies(
  kube: KubeClient,
  crds: ResourceType[],
  patcher?: ObjectName,
): Promise<Verdict> {
  const needed = [...new Set(crds.flatMap(({ kind }) => GUARDS_BY_KIND[kind] ?? []))];
  if (needed.length === 0) return skipped('No feature that is on needs one.');
  if (!(await kube.serves(POLICIES))) {
    return failed(`The cluster has no ${POLICIES.kind}, ${RISK}. Upgrade it to Kubernetes 1.30.`);
  }
  const [policies, bindings] = await Promise.all([
    unlessStatus(kube.list<Policy>(POLICIES, { labelSelector: GUARDS }), 403),
    unlessStatus(kube.list<Binding>(Resource.admissionBindings), 403),
  ]);
  if (!policies || !bindings) {
    return warning('You may not list admission policies. Run doctor as an administrator.');
  }

  const bindingsOf = (guards: string, among = policies): Binding[] =>
    among
      .filter(({ metadata }) => metadata.labels?.[GUARDS] === guards)
      .flatMap(({ metadata }) => bindings.filter(({ spec }) => spec?.policyName === metadata.name))
      .filter(({ spec }) => spec?.validationActions?.includes('Deny'));
  const missing = needed.filter((guards) => bindingsOf(guards).length === 0);
  if (missing.length > 0) {
    return failed(
      `No ${POLICIES.kind} with a binding that denies guards ${missing.join(', ')}, ${RISK}: ` +
        'upgrade the chart, or run `kubectl apply -f deploy/crds/write-policies.yaml`.',
    );
  }
  if (patcher && bindingsOf('pod-patches', policies.filter(namesAccount(patcher))).length === 0) {
    return failed(
      `The service account ${keyOf(patcher)} may patch pods, and no policy limits what it changes: ` +
        "upgrade the chart, or apply deploy/rbac/pod-patches.yaml with that account's name in it.",
    );
  }
  const narrowed = needed.filter((guards) =>
    bindingsOf(guards).every(({ spec }) => spec?.matchResources),
  );
  if (narrowed.length > 0) {
    return warning(
      `The binding for ${narrowed.join(', ')} has matchResources, ${RISK}. ` +
        'Remove it, and trust namespaces as docs/permissions.md shows.',
    );
  }
  return ok(`Installed and bound: ${needed.join(', ')}.`);
}

function namesAccount({ namespace, name }: ObjectName): (policy: Policy) => boolean {
  const user = `'system:serviceaccount:${namespace}:${name}'`;
  return ({ spec }) => spec?.matchConditions?.some((one) => one.expression.includes(user)) ?? false;
}
