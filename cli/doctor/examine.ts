import { KubeClient, KubeError } from '../../adapters/kubernetes/client.js';
import { PATCH_PODS } from '../../adapters/kubernetes/deletion-cost.js';
import { loadKubeconfig } from '../../adapters/kubernetes/kubeconfig.js';
import { Resource, type ResourceType } from '../../adapters/kubernetes/paths.js';
import type { WorkerStatus } from '../../adapters/kubernetes/worker-status.js';
import { messageOf } from '../../core/errors.js';
import type { ObjectName } from '../../core/api/names.js';
import type { ProviderModule } from '../../providers/provider.js';
import { PROVIDERS } from '../../providers/registry.js';
import type { FeatureModule } from '../../workers/feature.js';
import { providerFlag } from '../../workers/flag-values.js';
import { patchesPods } from '../../workers/nodes/module.js';
import type { WorkerOptions } from '../../workers/options.js';
import { explainKubeError, needsOf } from '../../workers/preflight.js';
import { enabledProviders } from '../../workers/providers.js';
import { checkApiService } from './api-service.js';
import { checkDefinitions, checkLease, checkRights, findAccount } from './kubernetes.js';
import { checkNodeScaling } from './node-scaling.js';
import { checkPolicies } from './policies.js';
import { failed, ok, run, skipped, type Check, type Verdict } from '../../core/checks.js';
import { checkTemporal } from './temporal.js';

/** One failure hides only the checks that cannot be made without it. */
export async function examine(
  options: WorkerOptions,
  features: FeatureModule[],
  account: Partial<ObjectName>,
  worker?: WorkerStatus,
): Promise<Check[]> {
  const { kube, check } = await connect(options);
  if (!kube) {
    const rest = { check: 'Cluster and cloud', ...skipped('They need the kubeconfig.') };
    return [check, rest, await run('Temporal', () => checkTemporal(options))];
  }
  const enabled = features.filter((feature) => feature.isOn(options));
  const needs = needsOf(enabled, options);
  const checks = await Promise.all([
    run('CRDs', () => checkDefinitions(kube, needs.crds)),
    run('RBAC', () => checkRights(kube, needs.access, account, patchesPods(options))),
    run('Admission policy', () => checkAdmission(kube, needs.crds, account)),
    options.nodeScaling ? checkNodeScaling(kube, options) : [],
    options.externalMetrics
      ? run('APIService', () => checkApiService(kube, options.metricsApi))
      : [],
    checkProviders(kube, options),
    run('Temporal', () => checkTemporal(options, kube, worker?.temporal)),
    run('Worker', () => checkLease(kube, options)),
  ]);
  kube.close();
  return [check, ...checks.flat(), ...providersLeftOut(options, worker)];
}

async function checkAdmission(
  kube: KubeClient,
  crds: ResourceType[],
  given: Partial<ObjectName>,
): Promise<Verdict> {
  const account = await findAccount(kube, given);
  const mayPatch = account && (await kube.may(PATCH_PODS, account));
  return checkPolicies(kube, crds, mayPatch ? account : undefined);
}

async function checkProviders(kube: KubeClient, options: WorkerOptions): Promise<Check[]> {
  const checks = await Promise.all(
    enabledProviders(options.providers).map(async (module) =>
      module.diagnose?.(options.providers[module.name], { kube, features: options }),
    ),
  );
  return checks.flatMap((some) => some ?? []);
}

/** The worker reaches these in a way that only its own pod can, or at an address that the user must name. */
function providersLeftOut(options: WorkerOptions, worker?: WorkerStatus): Check[] {
  const isOnInWorker = ({ flags }: ProviderModule): boolean =>
    flags.shared.some(
      (one) =>
        (one.isPodIdentity ?? one.type === 'apiUrl') &&
        worker?.flags[providerFlag(one).attributeName()],
    );
  return PROVIDERS.filter((one) => !options.providers[one.name] && isOnInWorker(one)).map(
    ({ words: { title } }) => ({
      check: title,
      ...skipped(
        `The worker uses ${title} with settings that no command takes over. Run doctor in its pod, with its flags.`,
      ),
    }),
  );
}

async function connect(options: WorkerOptions): Promise<{ kube?: KubeClient; check: Check }> {
  const check = 'Kubeconfig';
  let kube: KubeClient | undefined;
  try {
    const config = loadKubeconfig({ path: options.kubeconfig, context: options.context });
    kube = new KubeClient(config, { readOnly: true });
    await kube.serves(Resource.pods);
    const server = new URL(config.server).origin;
    return { kube, check: { check, ...ok(`Context ${config.context} reaches ${server}.`) } };
  } catch (error) {
    kube?.close();
    const message = error instanceof KubeError ? explainKubeError(error) : messageOf(error);
    return { check: { check, ...failed(message) } };
  }
}
