import { healthRoutes, serve, type Endpoint } from '../../workers/endpoints.js';

let endpoint: Endpoint | undefined;
let cloudChecks: number;

beforeEach(async () => {
  cloudChecks = 0;
  const routes = healthRoutes({ ready: async () => {}, cloud: async () => void cloudChecks++ });
  endpoint = await serve(routes, { host: '127.0.0.1', port: 0 }, '--health-addr');
});
afterEach(() => endpoint?.close());

const statusOf = async (path: string, method = 'GET') =>
  (await fetch(`http://127.0.0.1:${endpoint?.port}${path}`, { method })).status;

test('a burst of probes asks the cloud once', async () => {
  const statuses = await Promise.all(['/vpsie', '/vpsie', '/vpsie'].map((path) => statusOf(path)));
  expect({ statuses, cloudChecks }).toEqual({ statuses: [200, 200, 200], cloudChecks: 1 });
});

test.each([
  ['GET', '/readyz?verbose', 200],
  ['HEAD', '/ping', 200],
  ['POST', '/ping', 405],
  ['GET', '/metrics', 404],
])('%s %s is a %d', async (method, path, status) => {
  expect(await statusOf(path, method)).toBe(status);
});
