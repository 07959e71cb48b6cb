// Karpenter's GCP provider labels a node with the parts of its machine type's name. Our offerings
// have no such labels, so a requirement on them becomes a list of the families or types that meet it.
import { TABLE } from '../../../providers/gke/core/prices/table.js';
import { meetsAll } from '../../scheduling/selectors.js';
import type { Requirement } from '../draft.js';
import { Key, oneOf } from '../labels.js';

const GENERATION = 'karpenter.k8s.gcp/instance-generation';
const SHAPE = 'karpenter.k8s.gcp/instance-shape';
const SIZE = 'karpenter.k8s.gcp/instance-size';
const MOST_VALUES = 200;

export function isOnGcpName({ key }: Requirement): boolean {
  return [GENERATION, SHAPE, SIZE].includes(key);
}

/** `others` are the NodePool's other requirements, whose families keep the list short. */
export function machinesMeeting(onName: Requirement[], others: Requirement[]): Requirement[] {
  const onFamily = others.filter(({ key }) => key === Key.family);
  const all = Object.keys(TABLE.types)
    .map(labelsOf)
    .filter((labels) => meetsAll(onFamily, labels));
  const key = onName.every((one) => one.key === GENERATION) ? Key.family : Key.machineType;
  const names = (isMet: boolean): string[] => [
    ...new Set(
      all.filter((labels) => meetsAll(onName, labels) === isMet).map((labels) => labels[key]!),
    ),
  ];
  const allowed = names(true);
  if (allowed.length === 0) return [{ key, operator: 'DoesNotExist' }];
  if (allowed.length <= MOST_VALUES) return [oneOf(key, allowed)];
  const refused = names(false);
  return Array.from({ length: Math.ceil(refused.length / MOST_VALUES) }, (_, part) => ({
    key,
    operator: 'NotIn',
    values: refused.slice(part * MOST_VALUES, (part + 1) * MOST_VALUES),
  }));
}

/** For `c3d-highmem-8-lssd`, the generation is 3, the shape `highmem` and the size 8. */
function labelsOf(machineType: string): Record<string, string> {
  const [family = '', shape = '', size = shape] = machineType.split('-');
  return {
    [Key.machineType]: machineType,
    [Key.family]: family,
    [GENERATION]: family.replace(/\D/g, ''),
    [SHAPE]: shape,
    [SIZE]: size,
  };
}
