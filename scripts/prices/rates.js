// Google bills by the vCPU, the GiB and the GPU, and the source lists only each type's total.
// This works the rates out again, which makes the table a tenth of the size.

const HOURS_A_MONTH = 730;
const DISKS = { hdd: 'pd-standard', balanced: 'pd-balanced', ssd: 'pd-ssd' };
/** The rates must give every listed price to within this share, or nothing is written. */
const TOLERANCE = 0.001;

/**
 * Where all types of a family have the same proportions, the totals cannot tell its rates apart.
 * They then keep the proportions of these, which are close to the rates in the United States.
 */
const USUAL_RATES = {
  cpu: 0.031611,
  memory: 0.004237,
  'a3.cpu': 0.025498,
  'a3.memory': 0.00222,
  'g2.cpu': 0.024988,
  'g2.memory': 0.002927,
  'g4.cpu': 0.04891,
  'g4.memory': 0.00587,
  'nvidia-tesla-a100': 2.933908,
  'nvidia-a100-80gb': 3.92808,
  'nvidia-h100-80gb': 9.79655,
  'nvidia-h100-mega-80gb': 10.34428,
  'nvidia-l4': 0.56004,
  'nvidia-rtx-pro-6000': 1.09565,
};

/** Each item's rate on demand, and on Spot if it has one. */
export function ratesIn(region, { types, storage }) {
  const rates = {};
  for (const [name, { cost }] of Object.entries(storage)) {
    const item = DISKS[name] ?? localSsdItem(name);
    const { month, month_spot: spot } = cost[region] ?? {};
    if (item && month) rates[item] = spot ? [month, spot] : [month];
  }
  const priced = types.filter(({ prices }) => prices[region]?.hour);
  for (const family of new Set(priced.map(rateFamilyOf))) {
    const members = priced.filter((type) => rateFamilyOf(type) === family);
    for (const [at, field] of ['hour', 'hour_spot'].entries()) {
      // Where the source has no rate for a family's local SSDs, its totals leave them out.
      const ssd = storage[`local-${family}`] ? `${family}.local-ssd` : 'local-ssd';
      const ssdRate = rates[ssd]?.[at] ?? 0;
      const bills = members
        .filter(({ prices }) => prices[region][field])
        .map((type) => ({
          name: `${type.name} in ${region}`,
          amounts: amountsOf(type, family),
          total: type.prices[region][field] - ((type.localSsdGiB ?? 0) * ssdRate) / HOURS_A_MONTH,
        }));
      for (const [item, rate] of fit(bills)) (rates[item] ??= [])[at] = rate;
    }
  }
  return rates;
}

function localSsdItem(name) {
  const [isLocal, family] = /^local(?:-(\w+))?$/.exec(name) ?? [];
  return isLocal && (family ? `${family}.local-ssd` : 'local-ssd');
}

function rateFamilyOf({ name }) {
  return name === 'm4-ultramem-224' ? name : name.split('-')[0];
}

function amountsOf({ billedCpus, memoryGiB, gpu, gpus }, family) {
  const hasOnePrice = ['f1', 'g1'].includes(family);
  return {
    [`${family}.cpu`]: billedCpus,
    ...(!hasOnePrice && { [`${family}.memory`]: memoryGiB }),
    ...(gpu && { [gpu]: gpus }),
  };
}

/** Least squares over each rate's ratio to its usual value, with a slight pull to equal ratios. */
function fit(bills) {
  const items = [...new Set(bills.flatMap(({ amounts }) => Object.keys(amounts)))];
  const usual = items.map((item) => USUAL_RATES[item] ?? USUAL_RATES[item.split('.')[1]]);
  const rows = bills.map(({ amounts, total }) =>
    items.map((item, at) => ((amounts[item] ?? 0) * usual[at]) / total),
  );
  const pull = (i, j) => 1e-9 * (Number(i === j) - 1 / items.length);
  const equations = items.map((_, i) => [
    ...items.map((_, j) => sum(rows.map((row) => row[i] * row[j])) + pull(i, j)),
    sum(rows.map((row) => row[i])),
  ]);
  const rates = solve(equations).map((ratio, at) => Number((ratio * usual[at]).toPrecision(5)));
  for (const { name, amounts, total } of bills) {
    const fitted = sum(items.map((item, at) => (amounts[item] ?? 0) * rates[at]));
    if (!(Math.abs(fitted / total - 1) <= TOLERANCE) || rates.some((rate) => rate <= 0)) {
      throw new Error(`No rates give the price of ${name}: ${fitted} for ${total}.`);
    }
  }
  return items.map((item, at) => [item, rates[at]]);
}

/** Gauss-Jordan elimination. Each equation ends in its right-hand side. */
function solve(equations) {
  for (const at of equations.keys()) {
    const pivot = equations[at].map((value) => value / equations[at][at]);
    equations = equations.map((row, i) =>
      i === at ? pivot : row.map((value, j) => value - row[at] * pivot[j]),
    );
  }
  return equations.map((row) => row.at(-1));
}

function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}
