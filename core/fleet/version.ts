/**
 * Orders versions such as v1.34.1 and 1.34.1-gke.1200 by their numbers. One that stops short, like
 * the first, equals every version that begins with it.
 */
export function compareVersions(first: string, second: string): number {
  const left = numbersOf(first);
  const right = numbersOf(second);
  return left.map((part, at) => part - (right[at] ?? part)).find(Boolean) ?? 0;
}

function numbersOf(version: string): number[] {
  return (version.match(/\d+/g) ?? []).map(Number);
}
