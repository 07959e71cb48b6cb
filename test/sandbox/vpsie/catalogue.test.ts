import { writeFileSync } from 'node:fs';
import { UserError } from '../../../core/errors.js';
import { readSizes, resourcesOf } from '../../../sandbox/vpsie/catalogue.js';
import { useFolder } from '../../programs/support.js';

const at = useFolder();

function sizesFrom(text) {
  writeFileSync(at('offerings.json'), text);
  return readSizes(at('offerings.json'));
}

test('sells each offering once, in round figures, and gives its nodes the exact allocatable', async () => {
  const allocatable = { cpu: '3920m', memory: '6140Mi', pods: '58', 'example.com/gpu': '1' };
  const sizes = await sizesFrom(
    JSON.stringify([
      { id: 'a', monthlyPrice: 5, allocatable: { cpu: 2, memory: '4Gi' }, zones: ['x', 'y'] },
      { id: 'b', monthlyPrice: 9.5, allocatable },
    ]),
  );
  expect(sizes).toMatchObject([
    { id: 1, name: 'a', cpu: 2, ram: 4096, price: 5 },
    { id: 2, name: 'b', cpu: 4, ram: 6144, price: 9.5 },
  ]);
  expect(resourcesOf(sizes[1], 0.97)).toEqual({
    allocatable,
    capacity: { ...allocatable, cpu: '4' },
  });
});

test('reads a file that was saved as UTF-16', async () => {
  const text = '\uFEFF- {id: a, monthlyPrice: 5, allocatable: {cpu: 2, memory: 4Gi}}\r\n';
  expect(await sizesFrom(Buffer.from(text, 'utf16le'))).toMatchObject([{ name: 'a', price: 5 }]);
});

test.each([
  ['[]', 'has no offerings'],
  ['[{', 'Cannot read the offerings'],
  ['[{"id": "a", "allocatable": {"cpu": 1, "memory": "1Gi"}}]', 'monthlyPrice'],
])('refuses %s', async (text, cause) => {
  const error = await sizesFrom(text).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toContain(cause);
});
