import { Label } from '../../../../core/api/names.js';
import { allowedOfferings } from '../../../../core/fleet/group.js';
import { unmetRequirements } from '../../../../core/groups/resolve.js';
import { driftIn } from '../../../../core/scale-down/drift.js';
import { planPurchases } from '../../../../core/scale-up/plan-purchases.js';
import { toCluster } from '../../../../core/scheduling/cluster.js';
import { plannedPoolOf } from '../../../../providers/gke/core/own-pools/catalogue.js';
import { creatorOf, ownerOf } from '../../../../providers/gke/core/own-pools/identity.js';
import { fleet, machine, need, NOW, rawPods, type PodOptions } from '../../../support/builders.js';
import { created, factsOf, ownGroup, personsPool } from '../../../support/own-pools.js';

const FAMILY = 'cloud.google.com/machine-family';
const GPU = 'nvidia.com/gpu';
const ANY_TAINT = [{ operator: 'Exists' }];

function bought(group, count: number, pod: PodOptions) {
  const cluster = toCluster(rawPods('web', count, pod));
  const { launch } = planPurchases({ cluster, fleet: fleet({ groups: [group] }), now: NOW });
  return launch.map(({ offering }) => offering);
}
const typesBought = (...args: Parameters<typeof bought>) =>
  bought(...args).map(({ machineType }) => machineType);

describe('offerings', () => {
  test('are the types that meet the requirements, in each zone, named for their type', () => {
    const requirements = [need(FAMILY, 'In', 'n2', 'n4'), need(Label.cpu, 'In', '4')];
    const offerings = allowedOfferings(ownGroup({ requirements }));
    expect(offerings).toHaveLength(2 * 3 * 3);
    for (const { id, machineType, needsPool, spot } of offerings) {
      expect(id).toMatch(new RegExp(`^${machineType}-[0-9a-f]{6}$`));
      expect([needsPool, spot]).toEqual([true, undefined]);
    }
  });

  test('all have names that GKE accepts, which contain the type and tell the pools apart', () => {
    const requirements = [need(Label.capacityType, 'In', 'spot', 'on-demand')];
    const inOneZone = ownGroup({ requirements }).catalogue.filter((one) => one.zone!.endsWith('a'));
    const isGood = ({ id, machineType }) =>
      /^[a-z][a-z0-9-]{0,38}[a-z0-9]$/.test(id) && id.includes(machineType);
    expect(inOneZone.filter((one) => !isGood(one))).toEqual([]);
    expect(new Set(inOneZone.map(({ id }) => id)).size).toBe(inOneZone.length);
  });

  test('reach a zone outside the cluster only if a requirement names it', () => {
    const zones = (spec: object) => new Set(ownGroup(spec).catalogue.map(({ zone }) => zone));
    expect(zones({})).not.toContain('us-central1-f');
    expect(zones({ requirements: [need(Label.zone, 'In', 'us-central1-f')] })).toEqual(
      new Set(['us-central1-f']),
    );
  });

  test('leave out the types that cannot boot from the disk of the template', () => {
    const families = (diskType: string) =>
      ownGroup({}, { poolTemplate: { diskType } }).catalogue.map(({ labels }) => labels![FAMILY]);
    expect(families('pd-ssd')).toContain('c3');
    expect(families('pd-ssd')).not.toContain('n4');
    expect(families('pd-standard')).not.toContain('c3');
  });

  test.each([
    [
      need(FAMILY, 'In', 'n4'),
      { diskType: 'pd-ssd' },
      'RequirementsUnmet',
      /n4-.* pd-ssd.*diskType/,
    ],
    [need(FAMILY, 'In', 'e2'), { localSsdCount: 1 }, 'RequirementsUnmet', /e2-.*localSsdCount/],
    [need(Label.instanceType, 'In', 'c3-standard-192-metal'), {}, 'RequirementsUnmet', /nodePools/],
    [need(Label.instanceType, 'In', 'e2-custom-4-9999'), {}, 'RequirementsUnmet', /256 MiB/],
    [
      need('cloud.google.com/gke-accelerator', 'In', 'nvidia-h200-141gb'),
      {},
      'PriceUnknown',
      /a3-ultragpu-8g/,
    ],
  ])('that Google sells for %j say why they are left out', (one, poolTemplate, reason, words) => {
    const { problem } = ownGroup({ requirements: [one] }, { poolTemplate });
    expect(problem).toEqual({ reason, message: expect.stringMatching(words) });
  });

  test('that are all Spot blame spotConfig if it rules them out', () => {
    const requirements = [need(Label.capacityType, 'In', 'spot')];
    const group = ownGroup({ requirements, spotConfig: { enabled: false } });
    expect(unmetRequirements(group)).toContain('spotConfig.enabled is false');
  });

  test('that are none name the requirement to blame', () => {
    const group = ownGroup({ requirements: [need(FAMILY, 'In', 'n22')] });
    expect(unmetRequirements(group)).toMatch(
      /machine-family In \[n22\]". The offerings have .* n2,/,
    );
  });
});

describe('a group with no requirements', () => {
  const group = ownGroup();

  test.each([
    [1, { cpu: '50m' }],
    [300, { cpu: '2', memory: '8Gi' }],
  ])('gives %i pods that tolerate everything no unusual machine', (count, size) => {
    const offerings = bought(group, count, { ...size, tolerations: ANY_TAINT });
    expect(offerings).not.toHaveLength(0);
    for (const { machineType, spot, taints, cpu } of offerings) {
      expect(machineType).toMatch(/^(e2|n1|n2d?|t2d|c[23]d?)-(standard|highmem|highcpu)-\d+$/);
      expect([spot, taints]).toEqual([undefined, []]);
      expect(cpu).toBeLessThanOrEqual(32);
    }
  });

  test.each<[PodOptions, RegExp]>([
    [{ requests: { [GPU]: '1' } }, /^n1-/],
    [
      {
        requests: { [GPU]: '1' },
        nodeSelector: { 'cloud.google.com/gke-accelerator': 'nvidia-l4' },
      },
      /^g2-standard-4$/,
    ],
    [{ nodeSelector: { 'kubernetes.io/arch': 'arm64' } }, /^t2a-/],
    [{ nodeSelector: { [FAMILY]: 'n4' } }, /^n4-/],
    [{ nodeSelector: { [Label.cpu]: '8' } }, /-8$/],
    [{ cpu: '40' }, /-48$/],
  ])('buys what %j asks for', (pod, type) => {
    expect(typesBought(group, 1, { ...pod, tolerations: ANY_TAINT })).toEqual([
      expect.stringMatching(type),
    ]);
  });

  test.each<[PodOptions, RegExp]>([
    [{ nodeSelector: { 'kubernetes.io/arch': 'arm64' } }, /taint kubernetes.io\/arch=arm64/],
    [{ requests: { [GPU]: '32' }, tolerations: ANY_TAINT }, /largest size .* leaves 16$/],
  ])('explains %j by the unusual machine that comes nearest', (pod, words) => {
    const cluster = toCluster(rawPods('web', 1, pod));
    const plan = planPurchases({ cluster, fleet: fleet({ groups: [group] }), now: NOW });
    expect(plan.unschedulable).toMatchObject([{ reason: expect.stringMatching(words) }]);
  });
});

test('requirements that leave only unusual machines get those for their minimum', () => {
  const requirements = [need('cloud.google.com/gke-accelerator', 'In', 'nvidia-l4')];
  expect(typesBought(ownGroup({ minNodes: 1, requirements }), 0, {})).toEqual(['g2-standard-4']);
});

describe('a new pool', () => {
  const requestIn = (facts, type = 'n2-standard-4', gke = {}) => {
    const group = ownGroup({ requirements: [need(Label.instanceType, 'In', type)] }, gke, facts);
    return plannedPoolOf(allowedOfferings(group)[0]!.id, group, facts)!.request;
  };
  const account = 'nodes@p.iam.gserviceaccount.com';
  const scope = (name: string) => `https://www.googleapis.com/auth/${name}`;

  test("is at least as safe as each of the cluster's pools", () => {
    const facts = factsOf([
      personsPool('lax', { tags: ['all', 'web'], oauthScopes: [scope('cloud-platform')] }),
      personsPool('wide', {
        serviceAccount: account,
        tags: ['all'],
        oauthScopes: [scope('cloud-platform')],
      }),
      personsPool(
        'strict',
        {
          serviceAccount: account,
          oauthScopes: [scope('monitoring')],
          tags: ['all'],
          bootDiskKmsKey: 'key',
          shieldedInstanceConfig: { enableSecureBoot: true },
          metadata: { 'block-project-ssh-keys': 'TRUE', 'startup-note': 'theirs' },
          kubeletConfig: { insecureKubeletReadonlyPortEnabled: false },
        },
        { networkConfig: { enablePrivateNodes: true } },
      ),
    ]);
    facts.features.workloadIdentity = true;
    const request = requestIn(facts);
    expect(request).toMatchObject({
      initialNodeCount: 0,
      autoscaling: { enabled: false },
      management: { autoUpgrade: true, autoRepair: true },
      networkConfig: { enablePrivateNodes: true },
      config: {
        serviceAccount: account,
        oauthScopes: [scope('monitoring')],
        tags: ['all'],
        bootDiskKmsKey: 'key',
        shieldedInstanceConfig: { enableSecureBoot: true, enableIntegrityMonitoring: true },
        workloadMetadataConfig: { mode: 'GKE_METADATA' },
        metadata: { 'block-project-ssh-keys': 'true', 'disable-legacy-endpoints': 'true' },
        kubeletConfig: { insecureKubeletReadonlyPortEnabled: false },
      },
    });
    expect(request.config.metadata).not.toHaveProperty('startup-note');
  });

  test('is not made from a guess among accounts that its pods would act as', () => {
    const pools = ['a', 'b'].map((name) => personsPool(name, { serviceAccount: `${name}@p.com` }));
    const group = ownGroup({}, {}, factsOf(pools));
    expect(allowedOfferings(group)).toEqual([]);
    expect(group.unavailable).toMatchObject([{ reason: 'ServiceAccountUnclear' }]);
    const poolTemplate = { serviceAccount: 'b@p.com' };
    expect(requestIn(factsOf(pools), undefined, { poolTemplate }).config).toMatchObject(
      poolTemplate,
    );
  });

  test.each([
    ['n2-standard-4', 'pd-balanced'],
    ['n4-standard-4', 'hyperdisk-balanced'],
  ])('of %s boots from %s', (type, disk) => {
    expect(requestIn(factsOf(), type).config.diskType).toBe(disk);
  });

  test('is not offered in a cluster that has a hundred', () => {
    const pools = Array.from({ length: 100 }, (_, at) => personsPool(`pool-${at}`));
    expect(ownGroup({}, {}, factsOf(pools)).unavailable).toMatchObject([
      { reason: 'TooManyPools' },
    ]);
  });
});

describe('an existing pool', () => {
  const spec = { requirements: [need(Label.instanceType, 'In', 'n2-standard-4')] };
  const pool = created(ownGroup(spec), 'n2-standard-4');
  const idsWith = (pools, gke = {}) => [
    ...new Set(allowedOfferings(ownGroup(spec, gke, factsOf(pools))).map(({ id }) => id)),
  ];

  test('has the id and the node that were predicted for it', () => {
    const [before] = allowedOfferings(ownGroup(spec));
    const [after] = allowedOfferings(ownGroup(spec, {}, factsOf([pool])));
    expect({ ...after, needsPool: true }).toEqual(before);
    expect(idsWith([pool])).toEqual([pool.name]);
  });

  test('keeps its name and marks from release to release, or every node would be replaced', () => {
    expect([pool.name, pool.config.metadata['vpsie-autoscaler-settings']]).toEqual([
      'n2-standard-4-ac5988',
      '7b2444011d84fe',
    ]);
  });

  test('is ours only with marks that name this installation and this very pool', () => {
    expect(ownerOf(pool, 'installation')).toBe('kube-system/web');
    expect(creatorOf(pool, 'another')).toBeUndefined();
    expect(creatorOf(pool, undefined)).toBeUndefined();
    expect(creatorOf({ ...pool, name: `${pool.name}-copy` }, 'installation')).toBeUndefined();
    expect(ownerOf({ ...pool, autoscaling: { enabled: true } }, 'installation')).toBeUndefined();
  });

  test("of a person's that has our name and labels is not bought from", () => {
    const lookAlike = { ...pool, config: { ...pool.config, metadata: {} } };
    expect(idsWith([lookAlike])).toEqual([expect.not.stringContaining(pool.name)]);
  });

  test('of another group is not bought from', () => {
    const theirs = created({ ...ownGroup(spec), key: 'kube-system/other' }, 'n2-standard-4');
    expect(idsWith([theirs])).toEqual([pool.name]);
    expect(theirs.name).not.toBe(pool.name);
  });

  test("of a person's is bought from once it is adopted", () => {
    const pools = [personsPool('old', { machineType: 'n2-standard-4' })];
    expect(idsWith(pools)).not.toContain('old');
    expect(idsWith(pools, { adoptedPools: [{ name: 'old' }] })).toContain('old');
  });

  test('has its nodes drift when the template changes, and not when other pools do', () => {
    const node = machine('m', { offering: pool.name, zone: 'us-central1-a' });
    const safer = personsPool('new', { bootDiskKmsKey: 'key' });
    expect(driftIn(ownGroup(spec, {}, factsOf([pool, safer])))(node)).toBeUndefined();
    const changed = ownGroup(spec, { poolTemplate: { diskSizeGb: 50 } }, factsOf([pool]));
    expect(driftIn(changed)(node)).toContain('no longer allowed');
    expect(allowedOfferings(changed)[0]).toMatchObject({ needsPool: true });
  });
});
