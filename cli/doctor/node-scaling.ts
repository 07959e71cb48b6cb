import { resolveAll } from '../../activities/nodes/world.js';
import { isStatus, type KubeClient } from '../../adapters/kubernetes/client.js';
import { silentLogger } from '../../adapters/telemetry/logger.js';
import { messageOf } from '../../core/errors.js';
import { isManaged } from '../../core/fleet/group.js';
import { openSources, type Sources } from '../../workers/nodes/sources.js';
import type { WorkerOptions } from '../../workers/options.js';
import { failed, ok, run, skipped, warning, type Check, type Verdict } from '../../core/checks.js';
import { counted } from '../../core/text.js';

/** Opens the same watches and providers as the worker, so that it meets the same failures. */
export async function checkNodeScaling(kube: KubeClient, options: WorkerOptions): Promise<Check[]> {
  let sources: Sources;
  try {
    // A dry run does not write the ConfigMap that records the first start.
    const dryRun = { ...options, dryRun: true };
    sources = await openSources(kube, dryRun, { log: silentLogger() });
  } catch (error) {
    const advice = isStatus(error, 401, 403)
      ? ". Run doctor as an administrator, or in the worker's pod."
      : '';
    const verdict = isStatus(error, 404)
      ? skipped('They need the CRDs.')
      : failed(messageOf(error) + advice);
    return [{ check: 'Cloud and NodeGroups', ...verdict }];
  }
  const checks = await Promise.all([
    ...sources.clouds.inUse().map(async (cloud) => (await cloud.diagnose?.()) ?? []),
    run('NodeGroups', () => checkGroups(sources)),
  ]);
  sources.stop();
  return checks.flat();
}

async function checkGroups(sources: Sources): Promise<Verdict> {
  const groups = (await resolveAll(sources)).filter(({ resource }) => isManaged(resource.metadata));
  const problems = groups.flatMap(({ key, problem }) =>
    problem ? `${key}: ${problem.message}` : [],
  );
  if (problems.length > 0) {
    const more = problems.length > 1 ? ` For the other ${problems.length - 1}, see status.` : '';
    return failed(`${problems[0]}${more}`);
  }
  if (sources.stopSwitch.lastSeenSet) {
    return warning('The stop switch holds them all. To clear it: vpsie-autoscaler resume --all');
  }
  if (groups.length === 0) {
    return warning('There is none, so nothing scales. Start from examples/real-nodegroup.yaml.');
  }
  return ok(`${counted(groups.length, 'group')}, each with sizes to buy.`);
}
