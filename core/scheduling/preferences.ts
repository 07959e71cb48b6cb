// The scheduler only scores preferences. A plan honours one by enforcing it like a required rule.
import { Label, TaintKey } from '../api/names.js';
import type { Node } from './node.js';
import { matchesNodeTerms } from './selectors.js';
import type { Preference, Shape, SpreadConstraint } from './shape.js';
import { isSoftTaint, tolerates } from './taints.js';

const AVOID_SOFT_TAINTS: Preference = { kind: 'Taint' };

const WORDS: Record<Preference['kind'], string> = {
  Taint: 'avoidance of PreferNoSchedule taints',
  TopologySpread: 'ScheduleAnyway spread',
  NodeAffinity: 'preferred node affinity',
  PodAntiAffinity: 'preferred anti-affinity',
  PodAffinity: 'preferred pod affinity',
};

/** The pod's preferences, the most important first. Every pod prefers to avoid soft taints. */
export function preferencesOf({ preferences = [] }: Shape, anyIsTainted: boolean): Preference[] {
  return anyIsTainted ? [AVOID_SOFT_TAINTS, ...preferences] : preferences;
}

/** Whether the node has a PreferNoSchedule taint other than our own. */
export function hasSoftTaint(node: Node): boolean {
  return !nodeMeets(AVOID_SOFT_TAINTS, { shape: { tolerations: [] } }, node);
}

export function isAboutNodes({ kind }: Preference): boolean {
  return kind === 'Taint' || kind === 'NodeAffinity';
}

/** True for a preference about other pods, which `withRulesBetweenPods` enforces. */
export function nodeMeets(
  preference: Preference,
  pod: { shape: Pick<Shape, 'tolerations'> },
  node: Node,
): boolean {
  if (preference.kind === 'NodeAffinity') {
    return matchesNodeTerms([preference.term, ...(preference.waivedOn ?? [])], node);
  }
  if (preference.kind !== 'Taint') return true;
  return node.taints.every(
    (taint) => !isSoftTaint(taint) || taint.key === TaintKey.scaleIn || tolerates(pod, taint),
  );
}

/**
 * The shape with these preferences among its required rules. A preferred node affinity is left out,
 * since it would also narrow the nodes that the pod's spread constraints count.
 */
export function withRulesBetweenPods(shape: Shape, preferences: Preference[]): Shape {
  const affinity = [...shape.affinity];
  const antiAffinity = [...shape.antiAffinity];
  const spread = [...shape.spread];
  for (const preference of preferences) {
    if (preference.kind === 'PodAffinity') affinity.push(preference.term);
    if (preference.kind === 'TopologySpread') spread.push(preference.constraint);
    if (preference.kind !== 'PodAntiAffinity') continue;
    const { term, atMost } = preference;
    if (atMost === undefined) antiAffinity.push(term);
    else spread.push(asCount({ ...term, honorsAffinity: false, honorsTaints: false }, atMost));
  }
  return { ...shape, affinity, antiAffinity, spread };
}

/** A spread that allows so many of its pods in each domain, whatever the others have. */
export function asCount(
  {
    topologyKey,
    selector,
    honorsAffinity,
    honorsTaints,
  }: Omit<SpreadConstraint, 'maxSkew' | 'minDomains'>,
  count: number,
): SpreadConstraint {
  // With fewer domains than minDomains, the scheduler takes the emptiest to have no pod.
  const minDomains = Number.MAX_SAFE_INTEGER;
  return { topologyKey, selector, honorsAffinity, honorsTaints, maxSkew: count, minDomains };
}

/** A preference for being on different nodes, loosened to so many pods on each. Others stay as they are. */
export function withPodsPerNode(preference: Preference, count: number): Preference {
  if (preference.kind === 'PodAntiAffinity' && preference.term.topologyKey === Label.hostname) {
    return count > 1 ? { ...preference, atMost: count } : preference;
  }
  if (preference.kind !== 'TopologySpread') return preference;
  const { constraint } = preference;
  const isLoosened = constraint.topologyKey === Label.hostname && count > constraint.maxSkew;
  return isLoosened ? { ...preference, constraint: asCount(constraint, count) } : preference;
}

export function describePreferences(preferences: Preference[]): string {
  return [...new Set(preferences.map(({ kind }) => WORDS[kind]))].join(' and ');
}
