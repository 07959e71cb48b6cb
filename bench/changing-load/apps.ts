// The Deployments of the seeded loads.
import type { RawPodSpec } from '../../core/scheduling/objects.js';
import { requesting } from '../planning/cases.js';
import type { Random } from '../planning/random.js';

/** The millicores and MiB that a pod may request, by what it needs more of. */
const REQUESTS = {
  cpu: { cpu: [500, 750, 1000, 2000], memory: [256, 512, 1024] },
  memory: { cpu: [100, 250, 500], memory: [1536, 3072, 6144] },
  neither: { cpu: [200, 400, 800], memory: [512, 1024, 2048] },
};

export type Need = keyof typeof REQUESTS;
const NEEDS = Object.keys(REQUESTS) as Need[];

interface App {
  name: string;
  need: Need;
  spec: RawPodSpec;
}

export function seededApps(count: number, random: Random): App[] {
  return Array.from({ length: count }, (_, index) => {
    const need = NEEDS[index % NEEDS.length]!;
    const { cpu, memory } = REQUESTS[need];
    return { name: `app-${index}`, need, spec: requesting(random.pick(cpu), random.pick(memory)) };
  });
}
