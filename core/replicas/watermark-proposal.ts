// How many replicas a metric asks for, and how many of those one step may give it.
import type { Rules } from './watermark-rules.js';
import type { Sample } from './watermark-samples.js';

export interface Proposal {
  sample: Sample;
  /** What was compared to the watermarks, in thousandths. */
  value: number;
  /** `zero` is an external value of 0, which is ignored unless `tolerateZero` is set. */
  position: 'above' | 'below' | 'within' | 'zero';
  replicas: number;
}

export interface Step {
  replicas: number;
  /** The limit that made `replicas` differ from the proposal. */
  limitedBy?: 'ScaleUpLimit' | 'ScaleDownLimit' | 'TooManyReplicas' | 'TooFewReplicas';
}

export function propose(rules: Rules, current: number, sample: Sample): Proposal {
  const { metric, sum, ready } = sample;
  const value = rules.average ? sum / ready : sum;
  const at = (position: Proposal['position'], replicas: number): Proposal => ({
    sample,
    value,
    position,
    replicas,
  });
  // A source that has lost its data often says 0.
  if (sum === 0 && metric.type === 'External' && !rules.tolerateZero) return at('zero', current);

  // Use the sum for an average, since ready × value could round a whole number up by one.
  const load = rules.average ? sum : ready * sum;
  const fewest = Math.ceil(load / metric.high || 0);
  const most = Math.floor(load / metric.low || 0);
  const margin = (mark: number): number => Math.trunc((mark * rules.tolerance) / 1000);
  const rounded = (replicas: number): number => Math.ceil(replicas / rules.modulo) * rules.modulo;

  if (value > metric.high + margin(metric.high)) {
    return at('above', Math.max(rounded(fewest), current));
  }
  if (value < metric.low - margin(metric.low)) {
    return at('below', Math.min(rounded(Math.max(most, 1)), current));
  }
  return at('within', converged(rules, current, { fewest, most }));
}

/** One step of the modulo towards the chosen mark, if the value would still be between the two. */
function converged(rules: Rules, current: number, fit: { fewest: number; most: number }): number {
  const fewer = Math.max(current - rules.modulo, 1);
  const more = current + rules.modulo;
  if (rules.converge === 'highwatermark' && fewer >= bounded(rules, fit.fewest)) return fewer;
  if (rules.converge === 'lowwatermark' && more <= bounded(rules, fit.most)) return more;
  return current;
}

export function limit(rules: Rules, current: number, ready: number, proposed: number): Step {
  const largestStep = (share: number): number =>
    share === 0 ? 0 : Math.max(1, Math.floor((current * share) / 100_000));
  const lowest = current - largestStep(rules.down.limit);
  const highest = current + largestStep(rules.up.limit);

  if (proposed < lowest) {
    const floor = Math.max(lowest, rules.min);
    // With so few pods ready, a low value says little about how many are needed.
    if (ready < floor) return { replicas: current, limitedBy: 'ScaleDownLimit' };
    return { replicas: floor, limitedBy: floor > lowest ? 'TooFewReplicas' : 'ScaleDownLimit' };
  }
  if (proposed < rules.min) return { replicas: rules.min, limitedBy: 'TooFewReplicas' };
  const ceiling = Math.min(highest, rules.max);
  if (proposed <= ceiling) return { replicas: proposed };
  return { replicas: ceiling, limitedBy: ceiling < rules.max ? 'ScaleUpLimit' : 'TooManyReplicas' };
}

export function bounded({ min, max }: Rules, replicas: number): number {
  return Math.min(Math.max(replicas, min), max);
}
