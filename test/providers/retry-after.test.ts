import { HttpClient } from '../../adapters/http/client.js';
import { Connection } from '../../providers/gke/google/connection.js';
import { VpsieClient } from '../../providers/vpsie/client.js';
import { parseSecret } from '../../providers/vpsie/credentials.js';
import { listen } from '../support/http-server.js';

function callVpsie(url) {
  const credentials = () => parseSecret({ url, token: 'token' }, 'vpsie-secret');
  return new VpsieClient({ credentials, requestsPerMinute: 100 }).listClusters();
}

function callGoogle(root) {
  const tokens = { get: async () => 'token' };
  const connection = new Connection({ api: 'compute', root, tokens, http: new HttpClient() });
  return connection.call({ action: 'list', method: 'GET', path: 'instances' });
}

test.each([
  ['VPSie', callVpsie, { error: true, message: 'Too many requests' }],
  ['Google', callGoogle, { error: { message: 'Too many requests' } }],
])("%s's Retry-After is passed on", async (_, call, body) => {
  const server = await listen((_request, response) =>
    response.writeHead(429, { 'retry-after': '7' }).end(JSON.stringify(body)),
  );
  const error = await call(server.url).catch((failure) => failure);
  server.stop();
  expect(error).toMatchObject({ kind: 'Transient', retryAfterSeconds: 7 });
});
