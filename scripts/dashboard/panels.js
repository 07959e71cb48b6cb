// Helpers for defining panels. A panel maps its legends to their queries.
export const GROUP = 'namespace, nodegroup';
const CHOSEN = '{namespace=~"$namespace", nodegroup=~"$nodegroup"}';
export const EACH_GROUP = '{{namespace}}/{{nodegroup}}';

export const all = (name) => `vpsie_autoscaler_${name}`;
export const chosen = (name) => all(name) + CHOSEN;
/** Every replica exports the same gauges, so a sum of them would count each twice. */
export const perGroup = (name) => `max by (${GROUP}) (${chosen(name)})`;
export const total = (name) => `sum(${perGroup(name)})`;
export const totalBy = (label, name) =>
  `sum by (${label}) (max by (${GROUP}, ${label}) (${chosen(name)}))`;
export const rate = (labels, series) => `sum by (${labels}) (rate(${series}[$__rate_interval]))`;
export const hourly = (labels, series) => `sum by (${labels}) (increase(${series}[1h]))`;
const quantile = (share, buckets, window, labels = 'le') =>
  `histogram_quantile(${share}, sum by (${labels}) (rate(${buckets}[${window}])))`;
export const spread = (buckets, window) => ({
  median: quantile(0.5, buckets, window),
  '95th percentile': quantile(0.95, buckets, window),
});

export const stat = (title, query, more) => ({
  type: 'stat',
  title,
  queries: { [title]: query },
  ...more,
});
export const graph = (title, queries, more) => ({ type: 'timeseries', title, queries, ...more });
export const seconds = { unit: 's' };
export const perSecond = { unit: 'reqps' };

/** A gauge, with one line for each combination of the labels. */
export function each(labels, name, suffix = '') {
  const legend = labels.map((label) => `{{${label}}}`).join('/');
  return { [`${legend} ${suffix}`.trim()]: `max by (${labels.join(', ')}) (${all(name)})` };
}
