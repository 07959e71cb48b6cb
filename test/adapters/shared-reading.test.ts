import { SharedReading } from '../../adapters/shared-reading.js';

test('callers share a reading that is new enough, and get a later one otherwise', async () => {
  let reads = 0;
  const reading = new SharedReading(async () => ++reads, 20);
  const [first, second] = await Promise.all([reading.since(0), reading.since(0)]);
  expect([first.value, second.value]).toEqual([1, 1]);

  const later = await Promise.all([reading.since(first.at), reading.since(first.at)]);
  expect(later.map(({ value }) => value)).toEqual([2, 2]);
  expect(later[0].at - first.at).toBeGreaterThanOrEqual(20);
});

test('a failure is not served again', async () => {
  const answers = [() => Promise.reject(new Error('down')), () => Promise.resolve('up')];
  const reading = new SharedReading(() => answers.shift()!());
  await expect(reading.since(0)).rejects.toThrow('down');
  expect((await reading.since(0)).value).toBe('up');
});
