// Some pods get no machine, whatever is on sale.
import type { ClusterForecast, World } from '../forecast/cluster-forecast.js';
import { EXPENDABLE_BELOW, followsNodes, isExpendable, type Pod } from '../scheduling/pod.js';
import { parseDuration } from '../time.js';
import { refusal, type Refusal } from './refusal.js';

const DELAY_ANNOTATION = 'cluster-autoscaler.kubernetes.io/pod-scale-up-delay';

export function whyIneligible(forecast: ClusterForecast, pod: Pod): Refusal | undefined {
  const { simulation, world } = forecast;
  if (isExpendable(pod)) {
    const reason = followsNodes(pod)
      ? "it is a StateMonitor's, and more nodes would call for more of them"
      : `its priority, ${pod.priority}, is below ${EXPENDABLE_BELOW}`;
    return refusal('Expendable', reason);
  }
  const podClass = simulation.podClasses.of(pod);
  if (podClass.devices?.problem) {
    const { code, reason } = podClass.devices.problem;
    return refusal(code, reason);
  }
  const failure = simulation.selectorFailure(podClass);
  if (failure) return refusal('DeviceSelector', failure);
  if (delayedUntil(pod) > world.now) {
    return refusal('Delayed', `it asks to wait ${pod.annotations[DELAY_ANNOTATION]} first`);
  }
  if (graceEnd(world, pod) > world.now) {
    return refusal('Delayed', 'it is younger than unschedulablePodGracePeriodSeconds');
  }
  const problem = simulation.volumeProblem(pod);
  return problem ? refusal('VolumeUnavailable', problem) : undefined;
}

/** When the pod has waited out its own delay and the installation's grace period. */
export function eligibleAt(world: World, pod: Pod): number {
  return Math.max(delayedUntil(pod), graceEnd(world, pod));
}

function graceEnd({ fleet }: World, { createdAt, nodeName }: Pod): number {
  return fleet.pace?.podGraceMs && !nodeName ? createdAt + fleet.pace.podGraceMs : 0;
}

function delayedUntil({ annotations, createdAt }: Pod): number {
  const delay = annotations[DELAY_ANNOTATION];
  return delay === undefined ? 0 : createdAt + (parseDuration(delay) ?? 0);
}
