/** Equal once sent, when an undefined field is the same as none and the order of fields is free. */
export function isSameJson(first: unknown, second: unknown): boolean {
  if (first === second) return true;
  if (!isObject(first) || !isObject(second))
    return JSON.stringify(first ?? null) === JSON.stringify(second ?? null);
  if (Array.isArray(first) !== Array.isArray(second) || first.length !== second.length)
    return false;
  const isSameField = (key: string): boolean =>
    (first[key] === undefined) === (second[key] === undefined) &&
    isSameJson(first[key], second[key]);
  return (
    Object.keys(first).every(isSameField) &&
    Object.keys(second).every((key) => key in first || second[key] === undefined)
  );
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !(value instanceof Date);
}

/** Stands for a payload that cannot be decoded. No input has this form, so it is refused as a bad one. */
export const UNDECODABLE = { undecodable: 'input that is not JSON' };

/** JSON that does not depend on the order in which an object's keys were written. */
export function sortedJson(value: unknown): string {
  return JSON.stringify(value, (_, part: unknown) =>
    isObject(part) && !Array.isArray(part)
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
      : part,
  );
}
