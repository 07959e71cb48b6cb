import { stripVTControlCharacters } from 'node:util';
import { createDisplay } from '../../../sandbox/demo/display.js';

const sceneWith = (phase) => ({
  machines: [{ name: 'demo-1', size: 'small', phase, pods: 3, monthlyPrice: 20 }],
  running: 3,
  waiting: 1,
  billed: 1,
  monthlyCost: 20,
});

function shown(isTTY, phases) {
  let text = '';
  const display = createDisplay({ isTTY, columns: 100, rows: 40, write: (more) => (text += more) });
  for (const phase of phases) display.show(sceneWith(phase));
  display.close();
  return text;
}

test('a pipe gets one plain line for each change', () => {
  expect(shown(false, ['Joining', 'Joining', 'Ready']).replace(/^ *[\d.]+ s {2}/gm, '')).toBe(
    'demo-1, small: Joining\n' +
      'Pods: 3 running, 1 waiting. Machines billed: 1, at $20.00 a month.\n' +
      'demo-1, small: Ready\n',
  );
});

test('a terminal gets a table', () => {
  expect(stripVTControlCharacters(shown(true, ['Ready']))).toMatch(
    /│ demo-1 +│ small +│ Ready +│ +3 │ +\$20.00 │/,
  );
});
