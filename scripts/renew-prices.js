// Rewrites the built-in table of Compute Engine's machine types, regions and prices:
//   git clone --depth 1 https://github.com/Cyclenerd/google-cloud-pricing-cost-calculator source
//   node scripts/renew-prices.js source
import { writeFile } from 'node:fs/promises';
import { readSource } from './prices/source.js';
import { tableText } from './prices/table.js';

const TABLE = new URL('../providers/gke/core/prices/table.ts', import.meta.url);

const [folder] = process.argv.slice(2);
if (!folder) throw new Error('Give the folder of a clone of google-cloud-pricing-cost-calculator.');
const source = await readSource(folder);
await writeFile(TABLE, tableText(source));
console.log(`The table now has ${source.types.length} machine types, priced on ${source.date}.`);
