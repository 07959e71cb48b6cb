import { setImmediate as nextTurn } from 'node:timers/promises';
import { silentLogger } from '../../adapters/telemetry/logger.js';
import { Dispatcher } from '../../workers/dispatcher.js';

test('a slow wake-up lets urgent ones by, and ends with the term', async () => {
  const [signalled, term] = [[], new AbortController()];
  const getHandle = (id) => ({ signal: async () => signalled.push(id) });
  const temporal = { workflow: { getHandle } };
  const dispatcher = new Dispatcher({ temporal, until: term.signal, log: silentLogger() });
  const idle = Array.from({ length: 1000 }, (_, index) => ({ id: `idle-${index}`, type: 'node' }));

  const sweep = dispatcher.wakeSlowly(idle);
  dispatcher.wake({ id: 'urgent', type: 'node' });
  term.abort();
  await Promise.all([sweep, nextTurn()]);
  expect(signalled).toEqual([...idle.slice(0, 20).map(({ id }) => id), 'urgent']);
});
