import { mergeConditions } from '../../core/api/conditions.js';
import { escapeMarkdown, withoutControls } from '../../core/text.js';
import { rawPod } from '../support/builders.js';
import { plan } from './scale-up/support.js';

const HOSTILE = '[click](https://example.com)\u001b[31m<b>';

test("an owner's name, which Kubernetes does not check, reaches no message as it is", () => {
  const [{ reason }] = plan([rawPod('web', { owner: { kind: 'Thing', name: HOSTILE } })]).launch;
  expect(reason).toBe('bought for 1 pod of default/_click__https___example.com___31m_b_');
});

test('escape codes and changes of direction steer no terminal', () => {
  expect(withoutControls('a\u001b[2J\r\u009b\u202eb\tc\nd')).toBe(
    'a\uFFFD[2J\uFFFD\uFFFD\uFFFDb c\nd',
  );
  const finding = { type: 'Error', holds: true, reason: 'Any', message: HOSTILE };
  expect(mergeConditions([], [finding], 0)[0].message).not.toContain('\u001b');
});

test.each([
  ['[a](b) ![c](d)', '\\[a\\](b) !\\[c\\](d)'],
  ['<img src=x> &lt; `a` *b* ~c~', '\\<img src=x\\> \\&lt; \\`a\\` \\*b\\* \\~c\\~'],
  ['# a\n- b\n1. c', '\\# a\n\\- b\n1\\. c'],
  ['https://a.com www.a.com me@a.com', 'https:\u2060//a.com www\u2060.a.com me@\u2060a.com'],
  ['Size 1, for 20.00 a month in default/web-1', 'Size 1, for 20.00 a month in default/web-1'],
])('%j is text in Markdown', (text, escaped) => {
  expect(escapeMarkdown(text)).toBe(escaped);
});
