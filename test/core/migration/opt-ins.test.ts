import { fleetRules, settingsOf, termsOf, timingsUnder } from '../../../core/config/policy.js';
import { configStatus } from '../../../core/config/status.js';
import { fromData, inheritanceOf, toData } from '../../../core/migration/inheritance.js';
import { removalSettings } from '../../../core/scale-down/settings.js';
import { AUTOSCALER_CONFIG } from '../../../core/api/autoscaler-config.js';
import { Annotation } from '../../../core/api/names.js';
import { NOW } from '../../support/builders.js';
import { GO_LEASE, goConfig, goGroup, goRecord } from '../../support/go-cluster.js';
import { record } from '../../support/records.js';

const web = goGroup('web', { scaleDownPolicy: { cpuThreshold: 90 } });
const sample = goGroup('sample', {}, { managed: false });
const unsized = goGroup('unsized', { kubeSizeID: undefined });
const survey = { configs: [goConfig()], groups: [web, sample, unsized], records: [] };
const inheritance = inheritanceOf({ ...survey, lease: GO_LEASE });
const policy = { requireManagedLabel: false, inheritance, config: goConfig() };

const optedIn = (object, words) => ({
  ...object,
  metadata: { ...object.metadata, annotations: { [Annotation.optIn]: words } },
});
const held = ({ conditionUpdates }) =>
  conditionUpdates.filter(({ holds }) => holds).map(({ type }) => type);

describe('the first start', () => {
  test('finds the Go autoscaler by its Lease or by its VPSieNodes', () => {
    expect(inheritance.found).toEqual(['the Lease kube-system/vpsie-autoscaler-leader']);
    const records = [goRecord('web-a', 'Ready')];
    expect(inheritanceOf({ ...survey, records }).found).toEqual(['VPSieNodes (1)']);
  });

  test('does not take our own Lease and records for them', () => {
    const lease = { metadata: { name: 'leader', annotations: { [Annotation.createdBy]: 'us' } } };
    const records = [record('web-a', { phase: 'Ready' })];
    expect(Object.values(inheritanceOf({ ...survey, lease, records })).flat()).toEqual([]);
  });

  test('is remembered as it was', () => {
    expect(fromData(toData(inheritance))).toEqual(inheritance);
  });
});

describe('an inherited group', () => {
  test('stays idle if it was ignored, until the cause is put right', () => {
    expect(termsOf(web, policy).idle).toBeUndefined();
    expect(termsOf(sample, policy).idle).toContain('managed=true');
    expect(termsOf(goGroup('sample'), policy).idle).toBeUndefined();
    expect(termsOf(unsized, policy).idle).toContain('kubeSizeID');
    expect(termsOf(goGroup('unsized'), policy).idle).toBeUndefined();
    expect(termsOf(optedIn(unsized, 'sizes'), policy).idle).toBeUndefined();
  });

  test.each([
    ['', { consolidate: false, cpuThreshold: 50, repair: false }, 3],
    ['thresholds', { consolidate: false, cpuThreshold: 90, repair: false }, 2],
    ['Repair, cost-optimization', { consolidate: true, cpuThreshold: 50, repair: true }, 1],
    ['all', { consolidate: true, cpuThreshold: 90, repair: true }, 0],
  ])('with opt-in "%s"', (words, settings, conditions) => {
    const terms = termsOf(optedIn(web, words), policy);
    expect(removalSettings(terms.spec)).toMatchObject(settings);
    expect(held(terms)).toHaveLength(conditions);
  });

  test('has opted in to repair by setting its field', () => {
    const repairing = goGroup('web', { disruption: { repair: { notReadyAfter: '1m' } } });
    expect(removalSettings(termsOf(repairing, policy).spec).repair).toBe(true);
  });
});

test('a later group is held back by nothing but --require-managed-label', () => {
  const later = goGroup('later', {}, { managed: false });
  expect(termsOf(later, policy)).toEqual({ spec: later.spec, conditionUpdates: [] });
  expect(termsOf(later, { ...policy, requireManagedLabel: true }).idle).toContain('--require');
});

describe('an inherited AutoscalerConfig', () => {
  test('has no effect, and its conditions name every field', () => {
    const config = goConfig({}, { labels: { a: 'b' }, kubeSizeID: 3, sshKeyIDs: ['ops'] });
    expect(AUTOSCALER_CONFIG.spec.safeParse(config.spec).success).toBe(true);
    const none = { ...policy, config: undefined };
    expect(fleetRules({ ...policy, config }, {})).toEqual(fleetRules(none, {}));
    expect(termsOf(unsized, { ...policy, config })).toEqual(termsOf(unsized, none));
    expect(settingsOf(policy).global.enableDynamicNodeGroupCreation).toBeUndefined();

    const said = JSON.stringify(configStatus(config, policy, NOW).conditions);
    const fields = Object.values(config.spec).flatMap(Object.keys);
    expect(fields.filter((field) => !said.includes(`.${field}`))).toEqual([]);
  });

  test("has its own time to join, in place of the flag's, only with the word timings", () => {
    const joinTimeout = (config) =>
      timingsUnder({ ...policy, config }, { joinTimeout: 1 }).joinTimeout;
    const configs = [undefined, goConfig(), optedIn(goConfig(), 'timings')];
    expect(configs.map(joinTimeout)).toEqual([1, 1, 600_000]);
  });

  test('takes effect part by part', () => {
    const config = optedIn(goConfig(), 'worker-cap');
    const { limits, pace } = fleetRules({ ...policy, config }, {});
    expect([limits.workers, pace.arriving]).toEqual([10, undefined]);
    const all = settingsOf({ ...policy, config: optedIn(config, 'all') });
    expect([all.global, held(all)]).toEqual([config.spec.globalSettings, []]);
  });
});
