import { EventEmitter, on } from 'node:events';
import { jest } from '@jest/globals';
import { KubeError } from '../../../adapters/kubernetes/errors.js';
import { Informer } from '../../../adapters/kubernetes/informer.js';
import { Resource } from '../../../adapters/kubernetes/paths.js';
import { silentLogger } from '../../../adapters/telemetry/logger.js';
import { until } from '../../../sandbox/until.js';

const object = (name, version) => ({ metadata: { name, resourceVersion: String(version) } });

/** A server with 100 objects, whose watch delivers only what the test lets it. */
class Server {
  version = 100;
  objects = new Map(Array.from({ length: 100 }, (_, n) => [`o${n}`, object(`o${n}`, n + 1)]));
  lists = 0;
  versionReads = 0;
  private readonly undelivered = [];
  private readonly watchers = new EventEmitter();

  write(name, type = 'MODIFIED') {
    const written = object(name, ++this.version);
    if (type === 'DELETED') this.objects.delete(name);
    else this.objects.set(name, written);
    this.undelivered.push({ type, object: written });
  }

  deliver(count = Infinity) {
    for (const event of this.undelivered.splice(0, count)) this.watchers.emit('event', event);
  }

  async currentVersion() {
    this.versionReads++;
    return String(this.version);
  }

  async *pages() {
    this.lists++;
    yield { items: [...this.objects.values()], metadata: { resourceVersion: `${this.version}` } };
  }

  async watch(_, { signal }) {
    const events = on(this.watchers, 'event', { signal });
    return (async function* () {
      for await (const [event] of events) yield event;
    })();
  }
}

const turn = () => new Promise((resolve) => setImmediate(resolve));
let server, informer, now;

beforeEach(async () => {
  // The watch is busy or quiet as the test says, however slowly the test runs.
  now = 0;
  jest.spyOn(performance, 'now').mockImplementation(() => now);
  server = new Server();
  informer = new Informer(server, Resource.nodes, { convert: (raw) => raw, log: silentLogger() });
  await informer.start();
  server.write('o0');
  server.deliver();
  await until('the watch', () => informer.versionOf('o0') === '101');
  server.lists = 0;
});
afterEach(() => {
  informer.stop();
  jest.restoreAllMocks();
});

test('a busy watch catches up with no list, once it has passed every earlier write', async () => {
  server.write('o1');
  server.write('o2', 'DELETED');
  const seen = informer.catchUp().then(() => informer.get('o2'));
  server.deliver(1);
  await turn();
  server.deliver();
  expect(await seen).toBeUndefined();
  expect(server.lists).toBe(0);
});

test('a watch that falls quiet short of the server is checked against a list', async () => {
  server.write('o2', 'DELETED');
  const seen = informer.catchUp().then(() => informer.get('o2'));
  await turn();
  now += 1000;
  await until('a list', () => server.lists === 1);
  server.deliver();
  expect(await seen).toBeUndefined();
});

test('a quiet watch is not waited for', async () => {
  now += 1000;
  await informer.catchUp();
  expect([server.versionReads, server.lists]).toEqual([0, 1]);
});

test('a server that was restored from a backup is listed again, however busy the watch was', async () => {
  server.version = 1;
  server.objects = new Map([['o0', object('o0', 1)]]);
  await informer.catchUp();
  expect(informer.all()).toEqual([object('o0', 1)]);
});

describe('an optional type', () => {
  const refusal = (status) => new KubeError(status, 'Refused', `status ${status}`);
  const warnings = [];
  let optional, api;

  /** Its lists and watches fail with `status`, if it has one. */
  class OptionalApi extends Server {
    status?: number;
    endWatch?: () => void;

    async *pages() {
      if (!this.status) return yield* super.pages();
      this.lists++;
      throw refusal(this.status);
    }

    async watch(_, { signal }) {
      if (this.status) throw refusal(this.status);
      const ended = new Promise((resolve) => {
        this.endWatch = resolve;
        signal.addEventListener('abort', resolve);
      });
      return { [Symbol.asyncIterator]: () => ({ next: () => ended.then(() => ({ done: true })) }) };
    }
  }

  function open(status, isOptional = true) {
    api = Object.assign(new OptionalApi(), { status });
    warnings.length = 0;
    const log = { child: () => log, info: () => {}, warn: (text) => warnings.push(text) };
    const options = { convert: (raw) => raw, log, isOptional, retryAfter: 5 };
    optional = new Informer(api, Resource.provisioningRequests, options);
    return optional.start();
  }
  const state = () => [optional.all().length, optional.healthy, optional.isRefused];
  afterEach(() => optional.stop());

  test('is empty and healthy while it is missing, fills when it appears, and empties when it goes', async () => {
    await open(404);
    const changes = [];
    optional.onChange((_, after) => changes.push(after ? 'added' : 'removed'));
    await optional.catchUp();
    expect(state()).toEqual([0, true, true]);

    api.status = undefined;
    await until('the watch', () => api.endWatch);
    expect(state()).toEqual([100, true, false]);

    api.status = 404;
    api.endWatch();
    await until('the cache to empty', () => optional.isRefused);
    expect(state()).toEqual([0, true, true]);
    expect(changes).toEqual([...Array(100).fill('added'), ...Array(100).fill('removed')]);
    expect(warnings).toEqual([]);
  });

  test('is warned of once while it is forbidden', async () => {
    await open(403);
    await until('more tries', () => api.lists > 3);
    expect(state()).toEqual([0, true, true]);
    expect(warnings).toEqual([expect.stringContaining('leave out provisioningrequests')]);
  });

  test('hides no other failure, and no other type may be missing', async () => {
    await expect(open(500)).rejects.toThrow('status 500');
    await expect(open(404, false)).rejects.toThrow('status 404');
  });
});
