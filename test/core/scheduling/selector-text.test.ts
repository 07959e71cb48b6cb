import { formatSelector, parseSelector } from '../../../core/scheduling/selector-text.js';

const EVERY_KIND = {
  matchLabels: { 'app.kubernetes.io/name': 'web', empty: '' },
  matchExpressions: [
    { key: 'e', operator: 'In', values: ['x', 'y'] },
    { key: 'f', operator: 'NotIn', values: ['z'] },
    { key: 'g', operator: 'Exists' },
    { key: 'h', operator: 'DoesNotExist' },
  ],
};

test('every kind of term is written and read back', () => {
  const text = 'app.kubernetes.io/name=web,empty=,e in (x,y),f notin (z),g,!h';
  expect(formatSelector(EVERY_KIND)).toBe(text);
  expect(parseSelector(text)).toEqual(EVERY_KIND);
});

test('other spellings are read, and a repeated key loses nothing', () => {
  expect(parseSelector(' ')).toBeUndefined();
  expect(parseSelector('a == b, a=c, d != e')).toEqual({
    matchLabels: { a: 'b' },
    matchExpressions: [
      { key: 'a', operator: 'In', values: ['c'] },
      { key: 'd', operator: 'NotIn', values: ['e'] },
    ],
  });
});

test.each(['a=b,', '=b', 'a=b=c', 'a in (x', 'a>1', 'a b'])('%j is refused', (text) => {
  expect(() => parseSelector(text)).toThrow(/label selector/);
});

test('a value cannot add a term', () => {
  expect(() => formatSelector({ matchLabels: { a: 'b,c=d' } })).toThrow(/cannot be part/);
  const noValues = { matchExpressions: [{ key: 'a', operator: 'In' }] };
  expect(() => formatSelector(noValues)).toThrow(/with values/);
});
