import { nodeGroupSpec } from '../../../core/api/node-group.js';

test.each([
  ['', true],
  ['dc_1-a', true],
  ['-dc', false],
  ['dc_', false],
])('the datacenterID "%s" must make a valid label for a Node', (datacenterID, isValid) => {
  expect(nodeGroupSpec.safeParse({ minNodes: 0, maxNodes: 1, datacenterID }).success).toBe(isValid);
});
