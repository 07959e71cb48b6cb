// Whether a WatermarkPodAutoscaler may scale now, and to how many replicas.
import { findCondition } from '../api/conditions.js';
import type { WatermarkStatus } from '../api/watermark.js';
import { fromTimestamp } from '../time.js';
import { bounded, limit, propose, type Proposal, type Step } from './watermark-proposal.js';
import type { Rules } from './watermark-rules.js';
import type { Sample } from './watermark-samples.js';

interface Wait {
  reason: 'BackoffUpscale' | 'BackoffDownscale' | 'UpscaleDelay' | 'DownscaleDelay';
  until: number;
}

export interface Decision extends Step {
  from: number;
  proposals: Proposal[];
  /** The proposal for most replicas. */
  leading: Proposal;
  /** Why `replicas` may not be set yet. */
  wait?: Wait;
}

export const SIDE_CONDITIONS = { above: 'AboveHighWatermark', below: 'BelowLowWatermark' };

/** @param samples One for each of the rules' metrics. */
export function decide(
  rules: Rules,
  from: number,
  samples: Sample[],
  status: WatermarkStatus | undefined,
  now: number,
): Decision {
  const proposals = samples.map((sample) => propose(rules, from, sample));
  const leading = proposals.reduce((best, each) => (each.replicas > best.replicas ? each : best));
  const known = { from, proposals, leading };
  const allowed = bounded(rules, from);
  if (allowed !== from) {
    const limitedBy = allowed < from ? 'TooManyReplicas' : 'TooFewReplicas';
    return { ...known, replicas: allowed, limitedBy };
  }
  const step = limit(rules, from, leading.sample.ready, leading.replicas);
  const decision = { ...known, ...step };
  return { ...decision, wait: waitFor(rules, decision, status, now) };
}

export function isDue({ from, replicas, wait }: Decision): boolean {
  return replicas !== from && !wait;
}

function waitFor(
  rules: Rules,
  { from, replicas, leading: { position } }: Decision,
  status: WatermarkStatus | undefined,
  now: number,
): Wait | undefined {
  const lastStep = fromTimestamp(status?.lastScaleTime);
  if (replicas === from || lastStep === undefined) return undefined;
  const up = replicas > from;
  const { window, delay } = up ? rules.up : rules.down;
  const waits: Wait[] = [
    { reason: up ? 'BackoffUpscale' : 'BackoffDownscale', until: lastStep + window },
  ];
  if (position === 'above' || position === 'below') {
    const side = findCondition(status?.conditions, SIDE_CONDITIONS[position]);
    const since = side?.status === 'True' ? fromTimestamp(side.lastTransitionTime) : undefined;
    const until = (since ?? now) + delay;
    if (delay > 0) waits.push({ reason: up ? 'UpscaleDelay' : 'DownscaleDelay', until });
  }
  return waits.filter(({ until }) => until > now).sort((a, b) => b.until - a.until)[0];
}
