// Reads a clone of google-cloud-pricing-cost-calculator, which copies Google's APIs every week.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { load } from 'js-yaml';

/** Google's name for each GPU, by the source's name for it. */
const GPU_NAMES = {
  a100: 'nvidia-tesla-a100',
  'a100-80gb': 'nvidia-a100-80gb',
  'h100-80gb': 'nvidia-h100-80gb',
  'h100-80gb-mega': 'nvidia-h100-mega-80gb',
  l4: 'nvidia-l4',
  rtx6000: 'nvidia-rtx-pro-6000',
};
const OTHER_FIELDS = ['cpu', 'ram', 'local-ssd', 'type'];

/** The source lists these types' regions and sizes, but neither their parts nor their prices. */
const UNPRICED = {
  'a3-edgegpu-8g': { gpu: 'nvidia-h100-80gb', gpus: 8, localSsdGiB: 6000 },
  'a3-ultragpu-8g': { gpu: 'nvidia-h200-141gb', gpus: 8, localSsdGiB: 12_000 },
  'a4-highgpu-8g': { gpu: 'nvidia-b200', gpus: 8, localSsdGiB: 12_000 },
  'a4x-highgpu-4g': { gpu: 'nvidia-gb200', gpus: 4, localSsdGiB: 12_000 },
  'h4d-highmem-192': {},
  'h4d-highmem-192-lssd': { localSsdGiB: 3750 },
  'h4d-standard-192': {},
};

export async function readSource(folder) {
  const text = (path) => readFile(join(folder, path), 'utf8');
  const rows = async (name) =>
    parse(await text(`tools/${name}.csv`), { delimiter: ';', columns: true });
  const { about, compute } = load(await text('pricing.yml'));
  const parts = load(await text('build/gcp.yml')).compute.instance;

  const types = new Map();
  for (const row of await rows('machinetyperegion')) {
    const { NAME: name } = row;
    const known = parts[name] ? partsOf(name, parts[name]) : UNPRICED[name];
    if (!known || row.DEPRECATED) continue;
    const size = { cpus: Number(row.CPUS), memoryGiB: Number(row.MEMORY_GB) };
    const prices = compute.instance[name]?.cost ?? {};
    if (!types.has(name)) types.set(name, { name, ...size, ...known, prices, regions: [] });
    // The column is called ZONE, but it holds a region.
    types.get(name).regions.push(row.ZONE);
  }
  return {
    date: new Date(about.timestamp * 1000).toISOString().slice(0, 10),
    copyright: /Copyright.*/.exec(about.copyright)[0],
    regions: (await rows('regions')).map(({ NAME }) => NAME),
    types: [...types.values()],
    gpus: (await rows('acceleratortyperegion')).filter(({ NAME }) =>
      /^nvidia-(?!.*-vws$)/.test(NAME),
    ),
    storage: compute.storage,
  };
}

function partsOf(name, parts) {
  const gpu = Object.keys(parts).find((field) => !OTHER_FIELDS.includes(field));
  if (gpu && !GPU_NAMES[gpu]) throw new Error(`${name} has ${gpu}, which GPU_NAMES lacks.`);
  return {
    billedCpus: parts.cpu,
    gpu: GPU_NAMES[gpu],
    gpus: parts[gpu],
    localSsdGiB: parts['local-ssd'],
  };
}
