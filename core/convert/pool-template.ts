// Collects the settings of a node class or a ComputeClass that our pool template has too.
import { z } from 'zod';
import { bootsFrom } from '../../providers/gke/core/own-pools/shapes.js';
import { TABLE } from '../../providers/gke/core/prices/table.js';
import { poolTemplate, type PoolTemplate } from '../api/gke-pool-fields.js';
import type { Draft } from './draft.js';
import type { Fields } from './fields.js';
import { Key } from './labels.js';

type Field = keyof PoolTemplate;
type KubeletField = keyof NonNullable<PoolTemplate['kubeletConfig']>;

const gpuDrivers = z.enum(['default', 'latest', 'disabled', 'autoinstall-disabled']);

/** `names` has each of our fields with the place where the other format keeps it. */
export function readTemplate(from: Fields, names: Partial<Record<Field, string>>): PoolTemplate {
  return readAll(from, names, poolTemplate.shape);
}

export function readKubelet(
  from: Fields,
  names: Partial<Record<KubeletField, string>>,
): PoolTemplate {
  return { kubeletConfig: readAll(from, names, poolTemplate.shape.kubeletConfig.unwrap().shape) };
}

export function readGpuDriver(from: Fields, field: string): PoolTemplate {
  const version = from.read(field, gpuDrivers) ?? 'default';
  if (version === 'default') return {};
  return { gpuDriverVersion: version === 'latest' ? 'LATEST' : 'INSTALLATION_DISABLED' };
}

/** A type that our pools cannot boot from is left unread, and so is named in a note. */
export function readDiskType(from: Fields, field: string): PoolTemplate {
  const isKnown = poolTemplate.shape.diskType.safeParse(from.peek(field, z.string())).success;
  return isKnown ? readTemplate(from, { diskType: field }) : {};
}

/** A group silently passes over the machines that cannot boot from its template's disk. */
export function noteUnbootable({ spec, from }: Draft): void {
  const disk = spec.gke?.poolTemplate?.diskType;
  if (!disk) return;
  const named = (spec.requirements ?? [])
    .filter(
      ({ key, operator }) => operator === 'In' && (key === Key.family || key === Key.machineType),
    )
    .flatMap(({ values = [] }) => values);
  const unbootable = named.filter((wanted) => {
    const types = Object.keys(TABLE.types).filter(
      (name) => name === wanted || name.startsWith(`${wanted}-`),
    );
    return types.length > 0 && !types.some((name) => bootsFrom({ name }, disk));
  });
  if (unbootable.length === 0) return;
  from.note(
    `${unbootable.join(', ')} cannot boot from ${disk}, and will not be bought. Remove gke.poolTemplate.diskType to give each machine a disk that suits it.`,
  );
}

function readAll(
  from: Fields,
  names: Record<string, string>,
  schemas: Record<string, z.ZodType>,
): object {
  const entries = Object.entries(names).map(([ours, theirs]) => {
    // Both formats read an empty text as an unset field.
    const value = from.has(theirs) ? from.read(theirs, schemas[ours]!) : from.skip(theirs);
    return [ours, value];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as object;
}
