import { aborted, Scope, unlessAborted } from '../../adapters/abort.js';

test('one failure ends every task of a scope, which waits for them all', async () => {
  const scope = new Scope(new AbortController().signal);
  const ended: string[] = [];
  scope.add(aborted(scope.signal).then(() => void ended.push('the other')));
  scope.add(Promise.reject(new Error('broken')));
  await expect(scope.ended()).rejects.toThrow('broken');
  expect(ended).toEqual(['the other']);
});

test('a scope ends with its parent, even one that has ended already', () => {
  const parent = new AbortController();
  const early = new Scope(parent.signal);
  parent.abort();
  expect([early.signal.aborted, new Scope(parent.signal).signal.aborted]).toEqual([true, true]);
});

test('waiting for work that never ends stops with the signal', async () => {
  await expect(unlessAborted(new Promise(() => {}), AbortSignal.abort('why'))).rejects.toBe('why');
});
