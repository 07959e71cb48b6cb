// The boot disk of a pool whose spec names none, by the machine families of GKE's own autoscaler.

const FAMILIES = {
  'pd-standard': /^(a2|c2d?|ct[34][lp]?|custom|e2|f1|g1|m[123]|n1|n2d?|t2[ad])-/,
  'pd-balanced': /^(a3-(high|mega|edge)gpu|c3d?|ct5(l|lp|p)|g2|h3|z3)-/,
  'hyperdisk-balanced': /^(a3-ultragpu|a4x?|c4[adn]?|ct6e|e4a?|g4|h4d|m4|n4[ad]?|tpu7x?|z4d)-/,
};

/** The cheapest type that the machine can boot from. Undefined leaves the choice to GKE. */
export function defaultDiskType(machineType: string): string | undefined {
  return Object.entries(FAMILIES).find(([, family]) => family.test(machineType))?.[0];
}
