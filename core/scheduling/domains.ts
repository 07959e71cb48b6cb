// A topology spread counts nodes that no pod can go to, such as those that are draining.
import { Label } from '../api/names.js';
import { copyOf } from '../collections.js';
import type { Node } from './node.js';
import type { Simulation } from './simulation.js';

/** Runs the steps with these nodes counted in every spread. */
export function withDomainsOf<T>(simulation: Simulation, nodes: Node[], steps: () => T): T {
  for (const node of nodes) simulation.topology.addNode(node, 1);
  const result = steps();
  for (const node of nodes) simulation.topology.addNode(node, -1);
  return result;
}

/** The same, but each counts only as a part of its zone or rack, and not as a domain of its own. */
export function withZonesOf<T>(simulation: Simulation, nodes: Node[], steps: () => T): T {
  // A node with no hostname would not count at all for a pod that also spreads by hostname.
  const borrowed = simulation.nodes()[0]?.node.labels[Label.hostname];
  const standIns = nodes.map((node) => {
    const labels = { ...node.labels };
    if (borrowed) labels[Label.hostname] = borrowed;
    else delete labels[Label.hostname];
    return copyOf(node, { labels });
  });
  return withDomainsOf(simulation, standIns, steps);
}
