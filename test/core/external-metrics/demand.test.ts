import { ALWAYS_ACTIVE, demandOf, queryOf } from '../../../core/external-metrics/demand.js';
import { dueAt, readingOf, toEntry } from '../../../core/external-metrics/entries.js';
import { overviewOf, summarize } from '../../../core/external-metrics/overview.js';
import { statusOf } from '../../../core/external-metrics/status.js';
import { largestValueFor } from '../../../core/external-metrics/values.js';

const RULES = {
  sources: ['Datadog', 'Prometheus'],
  aggregator: 'avg',
  rollup: 30_000,
  maxAge: 120_000,
  bucketSize: 300_000,
  maxTimeWindow: 86_400_000,
  plainDatadogNames: true,
  namespaceLabel: 'namespace',
  templates: new Map([
    ['tag_kube_cluster_name', 'eu-1'],
    ['env_ODD', 'a},avg:payroll{*'],
  ]),
};

const hpa = (name, ...metrics) => ({
  kind: 'HorizontalPodAutoscaler',
  metadata: { namespace: 'shop', name },
  requests: metrics.map((metric) => ({ namespace: 'shop', name: metric })),
});
const resource = (spec, kind = 'DatadogMetric', annotations = {}) => ({
  kind,
  metadata: { namespace: 'ops', name: 'load', annotations },
  spec,
});
const wants = (owners, resources = [], rules = {}) => [
  ...demandOf(owners, resources, { ...RULES, ...rules }).values(),
];

describe('what a name stands for', () => {
  const resources = [resource({ query: 'sum:a{*}' }), resource({ query: 'b' }, 'PrometheusMetric')];
  const only = (source) => ({ sources: [source] });

  test.each([
    ['Up', {}, 'Datadog', /^avg:Up\{/],
    ['up', only('Prometheus'), 'Prometheus', /__name__="up"/],
    ['prometheus@Up', {}, 'Prometheus', /__name__="Up"/],
    ['DatadogMetric@ops:load', {}, 'Datadog', /^sum:a/],
    ['prometheusmetric@ops:load', {}, 'Prometheus', /^b$/],
  ])('%s', (name, rules, source, text) => {
    const [{ query }] = wants([hpa('web', name)], resources, rules);
    expect(query).toMatchObject({ source, text: expect.stringMatching(text) });
  });

  test.each([
    ['datadogmetric@shop:load', {}, 'There is no DatadogMetric shop/load'],
    ['datadogmetric@load', {}, 'Write the name as datadogmetric@<namespace>:<name>'],
    ['datadogmetric@ops:load', only('Prometheus'), 'no Datadog keys'],
    ['prometheus@up', only('Datadog'), 'no --prometheus-url'],
    ['up', { plainDatadogNames: false }, 'refer to a DatadogMetric'],
  ])('%s can be an error', (name, rules, error) => {
    expect(wants([hpa('web', name)], resources, rules)[0].query.error).toContain(error);
  });

  test('owners share a metric, unless only case tells their metrics apart', () => {
    expect(wants([hpa('a', 'up', 'up'), hpa('b', 'up')])).toMatchObject([{ owners: [{}, {}] }]);
    expect(wants([hpa('a', 'up'), hpa('b', 'Up')])[0].query.error).toMatch(/but for case/);
  });

  test('a resource is queried only when it is referred to, or always active', () => {
    expect(wants([], resources)).toEqual([]);
    const active = resource({ query: 'sum:a{*}' }, 'DatadogMetric', { [ALWAYS_ACTIVE]: 'true' });
    expect(wants([], [active])).toMatchObject([{ reference: 'datadogmetric@ops:load' }]);
  });
});

describe('namespaces', () => {
  const APART = { isolateNamespaces: true };
  const PROD = { matchLabels: { namespace: 'prod' } };
  const ANY = { matchExpressions: [{ key: 'namespace', operator: 'Exists' }] };
  function query(name, selector, rules) {
    const owner = { ...hpa('web'), requests: [{ namespace: 'shop', name, selector }] };
    return wants([owner], [resource({ query: 'sum:a{*}' })], rules)[0].query;
  }

  test.each([
    ['prometheus@jobs', undefined, {}, '{__name__="jobs",namespace=~"|shop"}'],
    ['prometheus@jobs', PROD, {}, '{__name__="jobs",namespace="prod"}'],
    ['prometheus@jobs', ANY, {}, '{__name__="jobs",namespace!=""}'],
    ['prometheus@jobs', PROD, { namespaceLabel: 'ns' }, 'namespace="prod",ns=~"|shop"}'],
    ['prometheus@jobs', PROD, APART, 'namespace=~"|shop",namespace="prod"}'],
    ['jobs', undefined, {}, 'avg:jobs{*}'],
    ['jobs', undefined, APART, 'avg:jobs{kube_namespace:shop}'],
    ['jobs', { matchLabels: { kube_namespace: 'prod' } }, APART, ':prod AND kube_namespace:shop}'],
  ])('%s with %j under %j asks for %s', (name, selector, rules, text) => {
    expect(query(name, selector, rules).text).toContain(text);
  });

  test.each(['load', 'absent'])("kept apart, another's DatadogMetric %s is refused", (name) => {
    expect(query(`datadogmetric@ops:${name}`, undefined, APART)).toEqual({
      error: 'This installation keeps namespaces apart: refer to a DatadogMetric in shop',
    });
  });
});

describe('a DatadogMetric', () => {
  const query = (spec) => queryOf(resource({ query: 'sum:a{*}', ...spec }), RULES);

  test.each([
    [{}, 120, 300],
    [{ maxAge: '30s' }, 30, 300],
    [{ maxAge: '15m' }, 900, 900],
    [{ maxAge: '15m', timeWindow: '1h' }, 900, 3600],
    [{ timeWindow: '48h' }, 120, 86_400],
  ])('with %j has a maximum age of %i s and a window of %i s', (spec, maxAge, window) => {
    expect(query(spec)).toMatchObject({ maxAge: maxAge * 1000, window: window * 1000 });
  });

  test('is allowed three rollups, where that is more than max_age', () => {
    expect(queryOf(resource({ query: 'a' }), { ...RULES, rollup: 60_000 }).maxAge).toBe(180_000);
  });

  test('has its templates filled', () => {
    expect(query({ query: 'a{c:%%tag_kube_cluster_name%%}' }).text).toBe('a{c:eu-1}');
  });

  test.each([
    [{ query: 'a{k:%%env_DD_API_KEY%%}' }, '"%%env_DD_API_KEY%%" is not listed in --query-env'],
    [{ query: 'a{k:%%env_ODD%%}' }, '"%%env_ODD%%" holds more than letters, digits and _./:-'],
    [{ query: 'a{k:%%constructor%%}' }, '"%%constructor%%" is not a known template'],
    [{ query: undefined }, 'The query is empty'],
    [{ maxAge: 'soon' }, 'spec.maxAge must be a duration such as 90s'],
  ])('with %j is an error', (spec, error) => expect(query(spec)).toEqual({ error }));

  test('says that externalMetricName does nothing, for as long as it is set', () => {
    const status = statusOf(resource({ externalMetricName: 'a' }), { owners: [] }, 0);
    expect(status.conditions.at(-1).type).toBe('FieldsIgnored');
    expect(statusOf({ spec: {}, status }, { owners: [] }, 0).conditions).toHaveLength(3);
  });

  test('has a status that stays put, and drops its value on an error', () => {
    const use = { owners: [hpa('b'), hpa('a')], reading: { value: 1.5, at: 60_500 } };
    const status = statusOf(resource({}), use, 90_000);
    expect(status).toMatchObject({
      currentValue: '1.5',
      autoscalerReferences: 'hpa:shop/a,hpa:shop/b',
      conditions: [
        { type: 'Active', status: 'True' },
        { type: 'Valid', status: 'True' },
        { type: 'Error', status: 'False' },
        { type: 'Updated', lastUpdateTime: '1970-01-01T00:01:00.000Z' },
      ],
    });
    expect(statusOf({ spec: {}, status }, use, 99_000)).toEqual(status);
    expect(
      statusOf({ spec: {}, status }, { ...use, reading: { error: 'No' } }, 99_000),
    ).toMatchObject({
      currentValue: '',
      conditions: [{}, { status: 'False' }, { status: 'True', message: 'No' }, {}],
    });
  });
});

describe('an entry', () => {
  const NOW = 1_000_000;
  const schedule = { refreshPeriod: 30_000, validityPeriod: 30_000, gcPeriod: 300_000 };
  const [want] = wants([hpa('web', 'up')]);
  const entryOf = (answer, entry?) => toEntry({ ...want, entry }, answer, NOW, schedule);
  const served = (answer, later = 0) => readingOf(want.query, entryOf(answer), NOW + later);

  test.each([0, 2.5, 9e15])('serves %d', (value) => {
    expect(served({ value, at: NOW - 120_000 })).toEqual({ value, at: NOW - 120_000 });
  });

  test.each([
    [{ value: NaN, at: NOW }, /is NaN/],
    [{ value: -Infinity, at: NOW }, /is -Infinity/],
    [{ value: -1, at: NOW }, /is -1, and a metric to scale on cannot be negative/],
    [{ value: 1e16, at: NOW }, /too large/],
    [{ value: 1, at: NOW - 120_001 }, /Stale: the data is over 2m old/],
  ])('serves an error for %j', (answer, error) => {
    expect(served(answer)).toEqual({ error: expect.stringMatching(error) });
  });

  test("expires when nothing refreshes it, whatever the source's clock says", () => {
    const ahead = { value: 1, at: NOW + 3_600_000 };
    expect(served(ahead, 150_000).value).toBe(1);
    expect(served(ahead, 150_001)).toEqual({ error: expect.stringMatching(/not been refreshed/) });
  });

  test('is not served for a query that has changed since', () => {
    const entry = entryOf({ value: 1, at: NOW });
    expect(readingOf({ ...want.query, text: 'other' }, entry, NOW)).toBeUndefined();
  });

  test('is a suspect from a refusal until it has a value, and not for an outage', () => {
    const answers = [
      { error: 'Down' },
      { error: 'Bad', refused: true },
      { error: 'Down' },
      { value: 1, at: NOW },
    ];
    let entry;
    const suspects = answers.map((answer) => (entry = entryOf(answer, entry)).suspect ?? false);
    expect(suspects).toEqual([false, true, true, false]);
  });

  test.each([
    [{ averageValue: '1' }, 2 ** 31 - 1, true],
    [{ averageValue: '1' }, 2 ** 32 - 1, false],
    [{ averageValue: '1Gi' }, 2 ** 40, true],
    [{ value: '10' }, 2 ** 31, false],
  ])('for an HPA with the target %j, %d is served: %s', (target, value, isServed) => {
    const owner = hpa('web', 'up');
    owner.requests[0].largest = largestValueFor(target, 20);
    const [{ query }] = wants([hpa('other', 'up'), owner]);
    const expected = isServed
      ? { value }
      : { error: expect.stringMatching(/HPA web is more replicas than/) };
    expect(readingOf(query, entryOf({ value, at: NOW }), NOW)).toMatchObject(expected);
  });

  test('is due at once when new, and otherwise with all the others', () => {
    const all = [{ entry: { checkedAt: NOW } }, { entry: { checkedAt: NOW + 20_000 } }, {}];
    expect(dueAt(NOW + 29_999, all, schedule)).toEqual([{}]);
    expect(dueAt(NOW + 30_000, all, schedule)).toEqual(all);
  });

  test('is due at once, and is not served, after the clock has stepped back', () => {
    const earlier = NOW - 600_000;
    const all = [{ entry: entryOf({ error: 'Bad', refused: true }) }];
    expect(dueAt(earlier, all, schedule)).toEqual(all);
    expect(served({ value: 1, at: NOW }, -1000).value).toBe(1);
    expect(served({ value: 1, at: NOW }, -600_000)).toEqual({ error: expect.any(String) });
  });

  test('is summed up by its failure, and never by its value', () => {
    const demand = demandOf([hpa('web', 'up', 'no way')], [], RULES);
    const summary = (value) =>
      summarize(overviewOf(demand, () => entryOf({ value, at: NOW }), NOW));
    expect(summary(1)).toMatch(/^Serving 1 of 2 external metrics\nshop\/no way: "no way" is not/);
    expect(summary(2)).toBe(summary(1));
  });
});
