// An evicted pod is gone, so only its name tells which workload it belonged to.
import { uniqBy } from '../collections.js';

/** The characters of the suffixes that Kubernetes generates. */
const SAFE = '[bcdfghjklmnpqrstvwxz2456789]';
/** The API server cuts a generated name's prefix to this length, and adds five characters. */
const LONGEST_PREFIX = 58;
const MOST_PODS = 20;

/** What follows the workload's name in a pod's, before the five characters. */
const INFIXES: Record<string, string> = {
  Deployment: `${SAFE}{1,10}-`,
  Rollout: `${SAFE}{1,10}-`,
  CronJob: '\\d+-(\\d+-)?',
  Job: '(\\d+-)?',
};

export function isPodOf(pod: string, workload: { name: string; workloadKind?: string }): boolean {
  const { name, workloadKind = '' } = workload;
  const stem = `${name}-`;
  const prefix = pod.slice(0, -5);
  const isCut = prefix.length === LONGEST_PREFIX;
  if (isCut && stem.startsWith(prefix)) return true;
  if (!pod.startsWith(stem)) return false;
  const generated = isCut ? `(${SAFE}|\\d|-)+` : `${INFIXES[workloadKind] ?? ''}${SAFE}{5}`;
  const suffix = workloadKind === 'StatefulSet' ? '\\d+' : generated;
  return new RegExp(`^${suffix}$`).test(pod.slice(stem.length));
}

/** A short list for a workflow's history, in which every workload still has a pod. */
export function samplePods(keys: string[]): string[] {
  if (keys.length <= MOST_PODS) return keys;
  const oneOfEach = uniqBy(keys, (key) => key.slice(0, key.lastIndexOf('-')));
  return [...new Set([...oneOfEach, ...keys])].slice(0, Math.max(MOST_PODS, oneOfEach.length));
}
