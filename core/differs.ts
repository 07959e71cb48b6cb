/** Whether something has come or gone, or these facts about it have changed. Facts are JSON. */
export function differs<T>(
  before: T | undefined,
  after: T | undefined,
  facts: (value: T) => unknown,
): boolean {
  return !before || !after || JSON.stringify(facts(before)) !== JSON.stringify(facts(after));
}
