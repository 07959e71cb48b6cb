// Notices when something other than our own commands, such as GitOps, undoes a signal.
import { z } from 'zod';
import { Annotation } from '../api/names.js';
import type { NodeGroup } from '../api/node-group.js';
import { MINUTE } from '../time.js';
import { withSpecPatch, type SpecPatch } from './commands.js';

type Field = keyof SpecPatch;

/** The fields that signals have lately set, each with its value and the time. */
export type Signalled = Partial<Record<Field, { value: SpecPatch[Field]; at: number }>>;

const REVERT_WATCH = 10 * MINUTE;
const storedPatch = z.record(z.string(), z.unknown());

/** The group with the patch, and with a note that a command of ours has set these fields. */
export function withCommanded(group: NodeGroup, patch: SpecPatch | undefined): NodeGroup {
  if (!patch) return group;
  const note = JSON.stringify({ ...commandedIn(group), ...patch });
  const annotations = { ...group.metadata.annotations, [Annotation.commanded]: note };
  const spec = withSpecPatch(group.spec, patch);
  return { ...group, metadata: { ...group.metadata, annotations }, spec };
}

export function asSignalled(patch: SpecPatch, at: number): Signalled {
  return Object.fromEntries(Object.entries(patch).map(([field, value]) => [field, { value, at }]));
}

/** Divides the recent fields into those that were overwritten and those that are still to be watched. */
export function findReverts(
  group: NodeGroup,
  signalled: Signalled,
  now: number,
): { reverted: string[]; watched: Signalled } {
  // The CLI writes to Kubernetes and not to the workflow, so only the note tells of its commands.
  const commanded = commandedIn(group);
  const reverted: string[] = [];
  const watched: Signalled = {};
  for (const field of Object.keys(signalled) as Field[]) {
    const { value, at } = signalled[field]!;
    if (now > at + REVERT_WATCH) continue;
    const wanted = field in commanded ? commanded[field] : value;
    if (unsetAsNull(group.spec[field]) === unsetAsNull(wanted)) watched[field] = { value, at };
    else reverted.push(`spec.${field}`);
  }
  return { reverted, watched };
}

/** A `paused` that is false means the same as none. */
function unsetAsNull(value: unknown): unknown {
  return value === false ? null : (value ?? null);
}

function commandedIn({ metadata }: NodeGroup): Record<string, unknown> {
  try {
    return storedPatch.parse(JSON.parse(metadata.annotations?.[Annotation.commanded] ?? '{}'));
  } catch {
    return {};
  }
}
