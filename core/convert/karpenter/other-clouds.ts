// What the names of AWS's and Azure's machines say that also means something on GKE: the cores, the
// architecture and the GPUs.
import type { Requirement } from '../draft.js';
import { atLeast, Key, oneOf } from '../labels.js';

interface Traits {
  cores?: number[];
  arch?: string;
  /** The model, `other` for one that is not known, and `none` for a machine with no GPU. */
  gpu?: string;
}

/** GKE's names for each GPU. It sells no A10, whose nearest is the L4, with the same 24 GB. */
const GPU_MODELS = new Map(
  Object.entries({
    t4: ['nvidia-tesla-t4'],
    p100: ['nvidia-tesla-p100'],
    v100: ['nvidia-tesla-v100'],
    l4: ['nvidia-l4'],
    a10: ['nvidia-l4'],
    a10g: ['nvidia-l4'],
    a100: ['nvidia-tesla-a100', 'nvidia-a100-80gb'],
    h100: ['nvidia-h100-80gb', 'nvidia-h100-mega-80gb'],
    h200: ['nvidia-h200-141gb'],
    b200: ['nvidia-b200'],
  }),
);

const USUAL_CORES = [1, 2, 4, 8, 16, 32, 48, 64, 96, 128, 224];

const AWS_GPUS: [family: RegExp, model: string][] = [
  [/^g4dn$/, 't4'],
  [/^g5$/, 'a10g'],
  [/^gr?6$/, 'l4'],
  [/^p3/, 'v100'],
  [/^p4/, 'a100'],
  [/^p5$/, 'h100'],
  [/^p5e/, 'h200'],
  [/^p6-b200$/, 'b200'],
  [/^(gr?|p)(\d|$)/, 'other'],
];

/** Such as `m6g`, or the category `m`, which does not tell the architecture. */
function awsFamily(family: string): Traits {
  const gpu = AWS_GPUS.find(([pattern]) => pattern.test(family))?.[1] ?? 'none';
  if (!/\d/.test(family)) return { gpu };
  return { gpu, arch: /^(a1|[a-z]+\dg)/.test(family) ? 'arm64' : 'amd64' };
}

/** A size below `large` has one or two cores, by family. */
function awsSize(size: string): Traits {
  if (/^(nano|micro|small|medium)$/.test(size)) return { cores: [1, 2] };
  if (size === 'large') return { cores: [2] };
  const times = /^(\d*)xlarge$/.exec(size)?.[1];
  return times === undefined ? {} : { cores: [4 * Number(times || 1)] };
}

function machineType(name: string): Traits {
  const [, series, cores, features = ''] = /^Standard_([A-Z]+)(\d+)([a-z]*)/.exec(name) ?? [];
  if (series) {
    const arch = features.includes('p') ? 'arm64' : 'amd64';
    return { ...azureFamily(series), arch, cores: [Number(cores)] };
  }
  const [family = '', size = ''] = name.split('.');
  return size ? { ...awsFamily(family), ...awsSize(size) } : {};
}

function gpuModel(name: string): Traits {
  return { gpu: name.toLowerCase() };
}

function azureFamily(family: string): Traits {
  return { gpu: family.startsWith('N') ? 'other' : 'none' };
}

const READERS = new Map<string, (value: string) => Traits>(
  Object.entries({
    'instance-category': awsFamily,
    'instance-family': awsFamily,
    'instance-size': awsSize,
    'instance-type': machineType,
    'instance-gpu-name': gpuModel,
    'instance-gpu-manufacturer': () => ({ gpu: 'other' }),
    'sku-family': azureFamily,
    'sku-name': machineType,
    'sku-gpu-name': gpuModel,
    'sku-gpu-manufacturer': () => ({ gpu: 'other' }),
  }),
);

/** What a requirement on such names implies. It may allow machines that the original did not. */
export function impliedBy({ key, operator, values = [] }: Requirement): Requirement[] {
  const name = key.slice(key.indexOf('/') + 1);
  if (name.includes('-gpu-') && operator.includes('Exist')) return [{ key: Key.gpu, operator }];
  if (operator === 'NotIn') return impliedByExclusion(name, values);
  const read = READERS.get(name);
  if (!read || operator !== 'In') return [];
  const all = values.map(read);
  const shared = <K extends keyof Traits>(trait: K): NonNullable<Traits[K]>[] => {
    const known = all.map((one) => one[trait]).filter((value) => value !== undefined);
    return known.length === all.length ? known : [];
  };
  const cores = shared('cores').flat();
  const architectures = shared('arch');
  return [
    ...(cores.length > 0 ? coresBetween(Math.min(...cores), Math.max(...cores)) : []),
    ...(new Set(architectures).size === 1 ? [oneOf(Key.arch, architectures)] : []),
    ...gpusAmong(shared('gpu')),
  ];
}

/** A range, because Google's machines do not come in every count of cores that others' do. */
function coresBetween(least: number, most: number): Requirement[] {
  const largest = USUAL_CORES.find((cores) => cores >= most) ?? most;
  return [
    ...atLeast(Key.cpu, least),
    { key: Key.cpu, operator: 'Lt', values: [String(largest + 1)] },
  ];
}

function gpusAmong(models: string[]): Requirement[] {
  if (models.length === 0) return [];
  if (models.every((model) => model === 'none'))
    return [{ key: Key.gpu, operator: 'DoesNotExist' }];
  if (models.includes('none')) return [];
  const names = models.flatMap((model) => GPU_MODELS.get(model) ?? []);
  const isAnyModel = names.length === 0 || models.includes('other');
  return [isAnyModel ? { key: Key.gpu, operator: 'Exists' } : oneOf(Key.gpu, names)];
}

function impliedByExclusion(name: string, values: string[]): Requirement[] {
  const excludes = (...all: string[]): boolean => all.every((one) => values.includes(one));
  if (
    (name === 'instance-category' && excludes('g', 'p')) ||
    (name === 'sku-family' && excludes('N'))
  )
    return [{ key: Key.gpu, operator: 'DoesNotExist' }];
  if (name.endsWith('-gpu-name')) {
    const names = values.flatMap((model) => GPU_MODELS.get(model.toLowerCase()) ?? []);
    return names.length > 0 ? [{ ...oneOf(Key.gpu, names), operator: 'NotIn' }] : [];
  }
  if (name !== 'instance-size') return [];
  // Sizes below `large` differ from it in memory, of which it has at least 4 GiB, and not in cores.
  const cores = values
    .filter((size) => size.endsWith('large'))
    .flatMap((size) => awsSize(size).cores ?? []);
  return [
    ...atLeast(Key.memoryGib, excludes('medium') ? 4 : 0),
    ...(cores.length > 0 ? [{ ...oneOf(Key.cpu, cores), operator: 'NotIn' as const }] : []),
  ];
}

/** AWS's Inferentia and Trainium machines, which no machine on GKE can stand in for. */
export function needsNeuron({ key, operator, values = [] }: Requirement): boolean {
  if (operator !== 'In') return false;
  const isByName = /\/instance-(category|family|type)$/.test(key);
  return isByName
    ? values.every((value) => /^(inf|trn)/.test(value))
    : key.includes('/instance-accelerator-');
}
