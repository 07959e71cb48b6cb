import { deploymentOf } from '../drain/single-replica.js';
import { memoized } from '../collections.js';
import { nameFromKey } from '../api/names.js';
import type { Pod } from '../scheduling/pod.js';

/** A CronJob names each of its Jobs for the minute, counted from 1970, in which it was due. */
const SCHEDULED_JOB = /^(.+)-\d{8}$/;

/** The workload as its owner knows it, such as `Deployment shop/web`. */
export const workloadOf = memoized((pod: Pod): string => {
  const { owner, namespace, name, labels, nodeName, mirror } = pod;
  const titled = (kind: string, own: string): string => `${kind} ${namespace}/${own}`;
  if (mirror) return titled('Pod', name.replace(`-${nodeName}`, ''));
  if (!owner) return titled('Pod', name);
  if (owner.kind === 'ReplicaSet' && labels['pod-template-hash']) {
    return titled('Deployment', nameFromKey(deploymentOf(pod)).name);
  }
  const cronJob = owner.kind === 'Job' && SCHEDULED_JOB.exec(owner.name)?.[1];
  return cronJob ? titled('CronJob', cronJob) : titled(owner.kind, owner.name);
});
