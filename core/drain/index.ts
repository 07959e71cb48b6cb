import { nextDrainStep, whyNotStart } from './drain-step.js';
import { nextTaintStep } from './taint-step.js';

/** The decisions about a drain that simulate the cluster, and so run on a planning thread. */
export const drainDecisions = { nextDrainStep, whyNotStart, nextTaintStep };
