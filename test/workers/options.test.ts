import { Command } from 'commander';
import { addWorkerFlags, workerOptions } from '../../workers/options.js';

beforeEach(() => {
  delete process.env.TEMPORAL_ADDRESS;
  delete process.env.TEMPORAL_NAMESPACE;
});

function parse(line = '') {
  const command = addWorkerFlags(new Command()).exitOverride();
  command.configureOutput({ outputError: () => {} });
  return workerOptions(command.parse(line.split(' ').filter(Boolean), { from: 'user' }));
}

test("the defaults are the Go autoscaler's", () => {
  expect(parse()).toMatchObject({
    metricsAddr: { host: undefined, port: 8080 },
    healthAddr: { host: undefined, port: 8081 },
    leaderElection: true,
    leaderElectionId: 'vpsie-autoscaler-leader',
    leaderElectionNamespace: 'kube-system',
    providers: { vpsie: { secret: { namespace: 'kube-system', name: 'vpsie-secret' } } },
    vpsieSecretNamespace: 'kube-system',
    syncPeriod: 600_000,
    failedVpsienodeTtl: 1_800_000,
    logLevel: 'info',
    logFormat: 'json',
    dryRun: false,
    ignoredFlags: [],
  });
});

test.each([
  ['--leader-election=false --dry-run', { leaderElection: false, dryRun: true }],
  ['--leader-election 0 --dry-run=T', { leaderElection: false, dryRun: true }],
  ['--development', { logLevel: 'debug', logFormat: 'console' }],
  ['--development --log-format=JSON', { logLevel: 'debug', logFormat: 'json' }],
  ['--join-timeout=1h30m --hold-timeout=0', { joinTimeout: 5_400_000, holdTimeout: 0 }],
  ['--failed-vpsienode-ttl=720h', { failedVpsienodeTtl: 720 * 3_600_000 }],
  ['--default-offering-ids=a,b,,a', { defaultSizes: { offeringIDs: ['a', 'b'] } }],
  ['--default-offering-ids=a --kube-size-id=7', { defaultSizes: { kubeSizeID: 7 } }],
  ['--vpsie=false', { providers: { vpsie: undefined } }],
  [
    '--resource-identifier= --temporal-address=',
    { providers: { vpsie: { resourceIdentifier: undefined } }, temporal: { address: undefined } },
  ],
  [
    '--metrics-addr=0 --health-addr=[::1]:0',
    { metricsAddr: 'off', healthAddr: { host: '::1', port: 0 } },
  ],
  ['--max-nodes-total=0 --max-cpu-total=2.5', { limits: { nodes: 0, cpu: 2.5 } }],
  [
    '--max-memory-total=1.5Gi --max-monthly-cost=99.5',
    { limits: { memoryMB: 1536, monthlyCost: 99.5 } },
  ],
  ['--enable-webhook=false --sentry-dsn=', { ignoredFlags: [] }],
  [
    '--kubernetes-version=v1.34.1',
    { ignoredFlags: [expect.stringMatching(/^--kubernetes-version /)] },
  ],
])('reads %s', (line, expected) => {
  expect(parse(line)).toMatchObject(expected);
});

test.each([
  ['--sync-period=10', /--sync-period.*a duration such as/],
  ['--sync-period=0', /--sync-period.*at least 100ms/],
  ['--sweep-period=9999h', /--sweep-period.*at most 500h/],
  ['--leader-election=maybe', /--leader-election.*true or false/],
  ['--log-level=loud', /--log-level.*debug, info, warn, error/],
  ['--metrics-addr=8080', /--metrics-addr.*such as :8080/],
  ['--metrics-addr=:70000', /--metrics-addr/],
  ['--metrics-addr=:8081', /--metrics-addr and --health-addr both use port 8081/],
  ['--vpsie-secret-name=../other', /--vpsie-secret-name.*a Kubernetes name/],
  ['--vpsie-rate-limit=0', /--vpsie-rate-limit.*from 1/],
  ['--max-nodes-total=1.5', /--max-nodes-total.*whole number/],
  ['--max-monthly-cost=-1', /--max-monthly-cost/],
  ['--max-memory-total=512', /--max-memory-total.*such as 512Gi/],
  ['--temporal-address=https://t:7233', /--temporal-address.*no scheme/],
  ['--temporal-address=t:1 --temporal-tls-cert=c', /go together/],
  ['--temporal-address=t:1 --temporal-tls=false --temporal-tls-ca=c', /contradicts/],
  ['--temporal-address=t:1 --temporal-data-dir=d', /for the embedded server/],
  ['--temporal-namespace=prod', /needs --temporal-address/],
])('refuses %s', (line, message) => {
  expect(() => parse(line)).toThrow(message);
});

test('empty default sizes are none', () => {
  expect(parse('--default-offering-ids= --kube-size-id=0').defaultSizes).toEqual({});
});

test("takes Temporal's address from the environment, unless a flag gives one", () => {
  process.env.TEMPORAL_ADDRESS = 'env:7233';
  expect(parse().temporal.address).toBe('env:7233');
  expect(parse('--temporal-address=flag:7233').temporal.address).toBe('flag:7233');
});

test('a Sentry address in the environment is named as having no effect, and not quoted', () => {
  process.env.SENTRY_DSN = 'https://key@sentry.example.com/1';
  const options = parse();
  delete process.env.SENTRY_DSN;
  expect(options.ignoredFlags).toEqual([expect.stringContaining('--sentry-dsn')]);
  expect(JSON.stringify(options)).not.toContain('key@');
});
