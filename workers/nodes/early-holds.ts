// Holds a new Node straight from the watch, since a workflow would get to it too late.
import type { Dependencies } from '../../activities/nodes/dependencies.js';
import { messageOf } from '../../core/errors.js';
import { holdUnmatched } from '../../core/lifecycle/node-marks.js';
import { needsEarlyHold } from '../../core/scale-up/early-hold.js';

/** Runs for as long as this replica leads. A hold that fails here is set at the Node's match. */
export function holdNewNodes(dependencies: Dependencies, until: AbortSignal): void {
  const { cache, nodes, stopSwitch, timings, clock, log } = dependencies;
  if (timings.holdTimeout === 0) return;
  cache.cluster.nodes.onChange((before, node) => {
    if (!node || node.uid === before?.uid || until.aborted || stopSwitch.lastSeenSet) return;
    if (!needsEarlyHold(node, cache.records.all())) return;
    const { name, uid } = node;
    nodes
      .edit({ name, uid }, (marked) => holdUnmatched(marked, clock.now() + timings.holdTimeout))
      .catch((error: unknown) => log.warn(`Could not hold ${name}: ${messageOf(error)}`));
  });
}
