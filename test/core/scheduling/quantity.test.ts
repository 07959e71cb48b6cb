import fc from 'fast-check';
import { formatAmount, toAmount, toQuantity } from '../../../core/scheduling/quantity.js';

test.each([
  ['cpu', '2.007', 2007],
  ['cpu', '.5', 500],
  ['cpu', '1.', 1000],
  ['cpu', 0.1, 100],
  ['cpu', '100u', 1],
  ['cpu', '1n', 1],
  ['memory', '1.5Gi', 1610612736],
  ['memory', '+1k', 1000],
  ['memory', '1e3', 1000],
  ['memory', '1E3', 1000],
  ['memory', '1E', 1e18],
  ['memory', '1500m', 2],
  ['memory', '-1Ki', -1024],
])('%s of %s is %d', (resource, quantity, amount) => {
  expect(toAmount(resource, quantity)).toBe(amount);
});

test.each(['1K', '', '.', 'Gi', '1GB', '1 Gi', '1e', '1.2.3', '1e99999'])(
  '%j is refused by name',
  (quantity) => {
    expect(() => toAmount('memory', quantity)).toThrow(`memory: "${quantity}" is not a quantity`);
  },
);

test('an amount survives being written as a quantity', () => {
  const resources = fc.constantFrom('cpu', 'memory', 'pods');
  fc.assert(
    fc.property(resources, fc.nat(), fc.constantFrom(1, 1000, 2 ** 20), (resource, n, unit) => {
      expect(toAmount(resource, toQuantity(resource, n * unit))).toBe(n * unit);
    }),
  );
});

test('amounts are rounded for people', () => {
  expect(formatAmount('memory', 13296 * 2 ** 20)).toBe('12.98Gi');
  expect(formatAmount('cpu', 1500)).toBe('1500m');
});
