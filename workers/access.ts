import type { Access } from '../adapters/kubernetes/client.js';
import type { ResourceType } from '../adapters/kubernetes/paths.js';

export const WATCH = ['list', 'watch'];
export const READ = ['get', ...WATCH];

export function to(verbs: string[], type: ResourceType, where?: Partial<Access>): Access[] {
  return verbs.map((verb) => ({ verb, type, ...where }));
}
