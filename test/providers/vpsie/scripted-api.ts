import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { VpsieClient } from '../../../providers/vpsie/client.js';
import { parseSecret } from '../../../providers/vpsie/credentials.js';

export const json = (status, body) => (response) =>
  response.writeHead(status).end(JSON.stringify(body));
export const ok = (data) => json(200, { error: false, data });
export const refusal = (message, status = 500, code = status) =>
  json(status, { error: true, code, message });
export const page = (status, body) => (response) => response.writeHead(status).end(body);

const servers = [];
afterEach(() => servers.splice(0).forEach(stop));

function stop(server) {
  server.close();
  server.closeAllConnections();
}

/** A client, and a loopback server whose answers the test sets through `onCall` and `onLogin`. */
export async function scriptedApi(secret = { token: 'static-token' }, options = {}) {
  const api = {
    secret,
    now: 0,
    calls: [],
    logins: [],
    reports: [],
    waits: [],
    onCall: ok([]),
    onLogin: (response) => {
      const expires = new Date(Date.now() + 3_600_000).toISOString();
      json(200, { accessToken: { token: `session-${api.logins.length}`, expires } })(response);
    },
    stop: () => stop(server),
  };
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const seen = { method, url, headers, body: await text(request) };
    const isLogin = url.endsWith('/auth/from/api');
    (isLogin ? api.logins : api.calls).push(seen);
    (isLogin ? api.onLogin : api.onCall)(response, seen);
  });
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const client = new VpsieClient({
    credentials: () => parseSecret({ url, ...api.secret }, 'vpsie-secret'),
    requestsPerMinute: 6000,
    now: () => api.now,
    observer: {
      onRequest: (report) => api.reports.push(report),
      onRateLimited: (method) => api.waits.push(method),
    },
    ...options,
  });
  return Object.assign(api, { url, client });
}
