import type { Labels, LabelSelector, NodeSelectorTerm, Requirement } from './objects.js';

const INTEGER = /^[+-]?\d+$/;

/** A missing selector matches nothing, and an empty one everything. */
export function matchesSelector(selector: LabelSelector | undefined, labels: Labels): boolean {
  if (!selector) return false;
  return hasLabels(labels, selector.matchLabels) && meetsAll(selector.matchExpressions, labels);
}

export function hasLabels(labels: Labels, wanted: Labels | undefined): boolean {
  for (const key in wanted) if (labels[key] !== wanted[key]) return false;
  return true;
}

/** Any one term will do. An empty term matches nothing. */
export function matchesNodeTerms(
  terms: NodeSelectorTerm[],
  node: { name: string; labels: Labels },
): boolean {
  return terms.some(
    ({ matchExpressions, matchFields }) =>
      Boolean(matchExpressions?.length || matchFields?.length) &&
      meetsAll(matchExpressions, node.labels) &&
      (matchFields ?? []).every(
        (field) => field.key === 'metadata.name' && meets(field, node.name),
      ),
  );
}

export function keysOf(selector: LabelSelector | undefined): string[] {
  const expressions = selector?.matchExpressions ?? [];
  return [...Object.keys(selector?.matchLabels ?? {}), ...expressions.map(({ key }) => key)];
}

export function meetsAll(requirements: Requirement[] | undefined, labels: Labels): boolean {
  return (requirements ?? []).every((requirement) =>
    meets(
      requirement,
      Object.hasOwn(labels, requirement.key) ? labels[requirement.key] : undefined,
    ),
  );
}

function meets({ operator, values }: Requirement, value: string | undefined): boolean {
  const listed = value !== undefined && (values?.includes(value) ?? false);
  switch (operator) {
    case 'In':
      return listed;
    case 'NotIn':
      return !listed;
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    case 'Gt':
      return toInteger(value) > toInteger(values?.[0]);
    case 'Lt':
      return toInteger(value) < toInteger(values?.[0]);
    default:
      return false;
  }
}

function toInteger(text = ''): number {
  return INTEGER.test(text) ? Number(text) : NaN;
}
