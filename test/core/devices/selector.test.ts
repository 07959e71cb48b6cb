import { Selector } from '../../../core/devices/cel/selector.js';

const DEVICE = {
  driver: 'gpu.example.com',
  attributes: {
    model: { string: 'Tesla-A100' },
    index: { int: 3 },
    healthy: { bool: true },
    firmware: { version: '2.1.0-rc.10+build' },
    'bus.example.com/root': { string: 'pci0' },
  },
  capacity: { memory: { value: '80Gi' } },
};
const OWN = "device.attributes['gpu.example.com']";
const MEMORY = "device.capacity['gpu.example.com'].memory";

const answer = (expression) => new Selector(expression).matches(DEVICE);

test.each([
  "device.driver == 'gpu.example.com'",
  `${OWN}.index + 1 == 4 && ${OWN}.healthy && ${OWN}["model"] != r"L4"`,
  `${OWN}.index > -1 && ${OWN}.index < 3.5 && ${OWN}.index != 'three'`,
  "device.attributes['bus.example.com'].root == 'pci0'",
  `has(${OWN}.model) && !has(${OWN}.root) && !has(${OWN}.constructor)`,
  "!has(device.attributes['unknown.example.com'].model) && !has(device.capacity['x.io'].memory)",
  "'bus.example.com' in device.attributes && !('x.io' in device.attributes)",
  `${OWN}.?missing.orValue('none') == 'none' && ${OWN}.?index.hasValue()`,
  `${OWN}[?'index'].value() == 3 && device.attributes[?'x.io'].?y.orValue(1) == 1`,
  `cel.bind(all, device.attributes, size(all['x.io']) == 0 && all[device.driver].index == 3)`,
  `${OWN}.missing || true`,
  `${MEMORY}.compareTo(quantity('80Gi')) == 0 && ${MEMORY} == quantity('81920Mi')`,
  `${MEMORY}.isGreaterThan(quantity('85G')) && ${MEMORY}.isLessThan(quantity('86G'))`,
  `${MEMORY}.sub(1).add(quantity('1')).asInteger() == 85899345920`,
  "quantity('500m').asApproximateFloat() == 0.5 && !quantity('500m').isInteger() && !isQuantity('x')",
  `${OWN}.firmware.isGreaterThan(semver('2.1.0-rc.9')) && ${OWN}.firmware.isLessThan(semver('2.1.0'))`,
  `${OWN}.firmware.major() == 2 && ${OWN}.firmware == semver('2.1.0-rc.10')`,
  "semver('v1.02', true) == semver('1.2.0') && !isSemver('1.2')",
  `${OWN}.model.matches('(?i)a100$') && matches(${OWN}.model, '^\\\\pL+') && ${OWN}.model.find('[0-9]+') == '100'`,
  `${OWN}.model.lowerAscii().split('-').join('+') == 'tesla+a100'`,
  `${OWN}.model.replace('0', '9', 1).substring(6) == 'A190' && ${OWN}.model.charAt(0) == 'T'`,
  `${OWN}.exists(name, name == 'index') && [1, 2].map(n, n * 2).all(n, n % 2 == 0)`,
  `sets.contains(['a', 'Tesla-A100'], [${OWN}.model]) && [1, ${OWN}.index].max() == 3`,
  `(${OWN}.healthy ? {'a': 1} : {'a': 2})['a'] == 1 // a comment`,
])('%s holds', (expression) => {
  expect(answer(expression)).toBe(true);
  expect(answer(`!(${expression}\n)`)).toBe(false);
});

test.each([
  [`${OWN}.missing == 1`, 'No such key: missing'],
  ["device.attributes['x.io'].model == 'a'", 'No such key: model'],
  ['device.colour == 1', 'No such key: colour'],
  [`${OWN}.model`, 'no boolean'],
  [`${MEMORY}.isGreaterThan(quantity('lots'))`, 'lots is not a quantity'],
  [`${OWN}.model.matches('(')`, 'is not a regular expression'],
])('%s is an error, and not a mismatch', (expression, words) => {
  expect(answer(expression)).toEqual({ error: expect.stringContaining(words) });
});

test.each([
  ['device.driver ==', 'does not compile'],
  ['node.name == "a"', 'does not compile (Unknown variable: node)'],
  ['1 + 1', 'not a boolean'],
  [`'${'x'.repeat(10_240)}' == ''`, 'is longer than 10 KiB'],
  [`${'('.repeat(5000)}true${')'.repeat(5000)}`, 'does not compile'],
])('selector %# is refused before it meets a device', (expression, words) => {
  expect(new Selector(expression).problem).toContain(words);
});

describe('a selector that would run for long', () => {
  const nested = (depth, wrap, core) =>
    Array.from({ length: depth }).reduce((inner) => wrap(inner), core);
  const ten = '[0,1,2,3,4,5,6,7,8,9]';

  test.each([
    ['loops', `${nested(12, (inner) => `${ten}.all(n, ${inner})`, 'true')} || true`],
    [
      'text',
      `cel.bind(s, 'ab', ${nested(40, (inner) => `cel.bind(s, s + s, ${inner})`, "s != ''")})`,
    ],
    [
      'lists',
      `cel.bind(l, [1], ${nested(40, (inner) => `cel.bind(l, [l, l], ${inner})`, 'l == l')})`,
    ],
    [
      'replacements',
      `${nested(12, (inner) => `${inner}.replace('a', 'aaaaaaaaaa')`, "'a'")} != ''`,
    ],
  ])('is stopped by the cost limit: %s', (_, expression) => {
    expect(answer(expression)).toEqual({ error: 'passes the cost limit of 1000000' });
  });

  test('cannot make a pattern backtrack', () => {
    expect(answer(`'${'a'.repeat(60)}!'.matches('^(a+)+$')`)).toBe(false);
  });
});
