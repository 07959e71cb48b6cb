/** Whether an object was added or removed, or the JSON that `facts` picks from it has changed. */
export function differs<T>(
  before: T | undefined,
  after: T | undefined,
  facts: (value: T) => unknown,
): boolean {
  return !before || !after || JSON.stringify(facts(before)) !== JSON.stringify(facts(after));
}
