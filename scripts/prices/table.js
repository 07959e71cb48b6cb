// Writes the table as TypeScript, with one line for each type and three for each region.
import { ratesIn } from './rates.js';

const familyOf = ({ name }) => name.split('-')[0];

export function tableText(source) {
  const { date, copyright, types, regions } = source;
  const typeLine = ({ name, cpus, memoryGiB, localSsdGiB = 0, gpu, gpus }) => {
    // A part of a GPU is one GPU to the machine that has it.
    const row = [cpus, memoryGiB, localSsdGiB, ...(gpu ? [gpu, Math.ceil(gpus)] : [])];
    return `    ${JSON.stringify(name)}: ${JSON.stringify(row)},`;
  };
  const regionLines = (region) => `    ${JSON.stringify(region)}: {
      sells: '${stockOf(region, source).sells.join(' ')}',
      lacks: '${stockOf(region, source).lacks.join(' ')}',
      rates: ${JSON.stringify(ratesIn(region, source))},
    },`;
  return `// Written by scripts/renew-prices.js. Do not edit it.
//
// Compute Engine's machine types, regions and list prices, reshaped from the files of
// https://github.com/Cyclenerd/google-cloud-pricing-cost-calculator, which reads Google's APIs.
// ${copyright}
// Licensed under the Apache License, Version 2.0: https://www.apache.org/licenses/LICENSE-2.0
// It is distributed on an "AS IS" BASIS, WITHOUT WARRANTIES OR CONDITIONS OF ANY KIND.
import type { Table } from './rates.js';

export const TABLE: Table = {
  date: '${date}',
  types: {
${types.map(typeLine).join('\n')}
  },
  regions: {
${regions.map(regionLines).join('\n')}
  },
};
`;
}

/** The families and GPUs that the region sells, and the types of those families that it lacks. */
function stockOf(region, { types, gpus }) {
  const isSold = ({ regions }) => regions.includes(region);
  const families = [...new Set(types.filter(isSold).map(familyOf))];
  const lacks = types.filter((type) => families.includes(familyOf(type)) && !isSold(type));
  return {
    sells: [...families, ...gpus.filter(({ ZONE }) => ZONE === region).map(({ NAME }) => NAME)],
    lacks: lacks.map(({ name }) => name),
  };
}
