// Which workload a load means by a name.
import { nameFromKey } from '../api/names.js';
import { groupBy } from '../collections.js';
import { closest } from '../manifests/validate.js';
import { someOf, type KnownWorkload } from './load.js';

type Match = { key: string } | { advice: string };

/** Returns a finder that takes `namespace/name`, or a name that only one workload has. */
export function workloadFinder(workloads: KnownWorkload[]): (name: string) => Match {
  const byKey = groupBy(workloads, ({ key }) => key);
  const byName = groupBy(workloads, ({ key }) => nameFromKey(key).name);
  return (name) => {
    const matches = byKey.get(name) ?? byName.get(name) ?? [];
    const [first] = matches;
    if (!first) return { advice: `the manifests have no such workload. ${hint(name, byName)}` };
    const keys = [...new Set(matches.map(({ key }) => key))];
    if (keys.length > 1) return { advice: `give its namespace too: there are ${someOf(keys)}` };
    if (matches.length > 1) {
      const kinds = matches.map(({ kind }) => `a ${kind}`).join(' and ');
      return { advice: `${kinds} share that name, so rename one or leave it out of -f` };
    }
    if (first.kind === 'Pod') return { advice: 'that is a single Pod, which has no replicas' };
    return { key: first.key };
  };
}

function hint(written: string, byName: Map<string, KnownWorkload[]>): string {
  const keys = [...byName.values()].flat().map(({ key }) => key);
  if (keys.length === 0) return 'They have none at all';
  const names = [...byName.keys()];
  const bare = written.slice(written.lastIndexOf('/') + 1).toLowerCase();
  const name =
    closest(bare, names) ?? names.find((one) => one.includes(bare) || bare.includes(one));
  const meant = closest(written, keys) ?? byName.get(name ?? '')?.[0]?.key;
  return meant ? `Did you mean ${meant}?` : `They have ${someOf(keys)}`;
}
