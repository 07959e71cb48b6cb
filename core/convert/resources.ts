// Finishes the drafts: names them, says where their cluster is, and checks them against our schemas.
import { z } from 'zod';
import type { GlobalSettings } from '../api/autoscaler-config.js';
import { API_VERSION } from '../api/names.js';
import { nodeGroupSpec } from '../api/node-group.js';
import { CONFIG_NAME } from '../config/policy.js';
import { isRecord } from '../manifests/document.js';
import { validate } from '../manifests/validate.js';
import { BLANK, MOST_NODES, type Draft, type PeerOptions } from './draft.js';
import { noteUnbootable } from './pool-template.js';

const LONGEST_NAME = 63;
const nodeGroup = z.object({ spec: nodeGroupSpec });

/** For each blank, a valid value with which the rest can be checked, and the flag that fills it. */
const BLANKS = new Map<string, { standIn: unknown; flag: string }>([
  [BLANK.project, { standIn: 'project', flag: '--project' }],
  [BLANK.cluster, { standIn: 'cluster', flag: '--cluster' }],
  [BLANK.location, { standIn: 'location', flag: '--location' }],
  [BLANK.nodePool, { standIn: 'pool', flag: '--node-pools' }],
  [BLANK.maxNodes, { standIn: MOST_NODES, flag: '--max-nodes' }],
]);

export function toNodeGroups(drafts: Draft[], options: PeerOptions, notes: Set<string>): object[] {
  const names = new Set<string>();
  const blanks = new Set<string>();
  const groups = drafts.map((draft) => {
    noteUnbootable(draft);
    const { minNodes, maxNodes, gke, ...rest } = draft.spec;
    const project = options.project ?? gke?.project ?? BLANK.project;
    const { cluster = BLANK.cluster, namespace } = options;
    // The location is optional, so it is a blank only in a file that must be edited anyway.
    const location = options.location ?? (options.cluster ? undefined : BLANK.location);
    const site = { project, cluster, location };
    const spec = { minNodes, maxNodes, gke: { ...site, ...gke, project }, ...rest };
    const metadata = { name: uniqueName(draft, names), namespace };
    const group = pruned({ apiVersion: API_VERSION, kind: 'NodeGroup', metadata, spec }) as object;
    const value: unknown = JSON.parse(JSON.stringify(group), (key, field: unknown) => {
      const blank = typeof field === 'string' && key !== 'notes' ? BLANKS.get(field) : undefined;
      if (blank) blanks.add(field as string);
      return blank?.standIn ?? field;
    });
    validate(
      nodeGroup,
      { value, placeOf: () => draft.from.subject },
      `as NodeGroup ${metadata.name}`,
    );
    return group;
  });
  if (blanks.size > 0) {
    const flags = [...blanks].map((blank) => BLANKS.get(blank)?.flag).join(', ');
    notes.add(
      `Fill in ${[...blanks].join(', ')}, or pass ${flags}. Until then, the NodeGroups are refused.`,
    );
  } else if (groups.length > 0 && !options.location) {
    notes.add(
      'To try these groups with plan -f, which needs a region for its prices, pass --location.',
    );
  }
  return groups;
}

export function toAutoscalerConfig(globalSettings: GlobalSettings): object {
  const metadata = { name: CONFIG_NAME };
  return pruned({
    apiVersion: API_VERSION,
    kind: 'AutoscalerConfig',
    metadata,
    spec: { globalSettings },
  }) as object;
}

/** Applying two groups of one name would silently keep only the last. */
function uniqueName({ name: wanted, from }: Draft, taken: Set<string>): string {
  const plain = wanted.toLowerCase().replace(/[^a-z0-9]+/g, '-');
  const fitted = (suffix: string): string =>
    (plain.slice(0, LONGEST_NAME - suffix.length).replace(/^-|-$/g, '') || 'default') + suffix;
  let name = fitted('');
  for (let copy = 2; taken.has(name); copy++) name = fitted(`-${copy}`);
  if (name !== fitted(''))
    from.note(`another group is named ${fitted('')}, so this one is ${name}.`);
  taken.add(name);
  return name;
}

/** Leaves out what is unset or empty, so that the output shows only what matters. */
function pruned(value: unknown): unknown {
  if (Array.isArray(value)) return value.length > 0 ? value.map(pruned) : undefined;
  if (!isRecord(value)) return value;
  const entries = Object.entries(value)
    .map(([key, field]) => [key, pruned(field)])
    .filter(([, field]) => field !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
