import { mkdir, mkdtemp, rm, truncate, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { jest } from '@jest/globals';
import { readDocuments } from '../../../adapters/files/read.js';
import { dumpYaml } from '../../../adapters/files/yaml.js';

async function readStandardInput(stream) {
  const stdin = jest.spyOn(process, 'stdin', 'get').mockReturnValue(stream);
  return readDocuments('-').finally(() => stdin.mockRestore());
}

const read = (content) => readStandardInput(Readable.from([Buffer.from(content)]));
const valuesOf = async (content) => (await read(content)).map(({ value }) => value);

describe('the same two documents are read from', () => {
  const expected = [{ a: { b: 'é' } }, { c: [1] }];
  const yaml = 'a:\n  b: é\n---\nc:\n- 1\n';
  const json = expected.map((value) => JSON.stringify(value, null, 2)).join('\n');
  const utf16 = (text) => Buffer.from(text, 'utf16le');

  test.each([
    ['YAML', yaml],
    ['CRLF', yaml.replaceAll('\n', '\r\n')],
    ['a byte-order mark', `\uFEFF${yaml}`],
    ['joined files with a mark each', `\uFEFF${yaml.replace('---', '\uFEFF---')}`],
    ['UTF-16 from PowerShell', utf16(`\uFEFF${yaml}`)],
    ['big-endian UTF-16', utf16(`\uFEFF${json}`).swap16()],
    ['UTF-16 with CRLF', utf16(`\uFEFF${yaml.replaceAll('\n', '\r\n')}`)],
    ['empty documents', `---\n# Source: a.yaml\n---\n${yaml}...\n---\n`],
    ['JSON values in a row', json.replaceAll('\n', '\r\n')],
    ['JSON lines', expected.map((value) => JSON.stringify(value)).join('\n')],
    ['JSON documents in YAML', json.replace('}\n{', '}\n---\n{')],
  ])('%s', async (_, content) => {
    expect(await valuesOf(content)).toEqual(expected);
  });
});

test('scalars and merges mean what they do to kubectl', async () => {
  const [{ copy }] = await valuesOf(`
base: &base { a: 1, b: 1 }
copy: { <<: *base, b: yes, mode: 0644, big: 1_000, cpu: .5, day: 2030-01-01, zone: y }`);
  expect(copy).toEqual({
    a: 1,
    b: true,
    mode: 420,
    big: 1000,
    cpu: 0.5,
    day: '2030-01-01',
    zone: 'y',
  });
});

test('a part of a document knows its line, in YAML and in JSON', async () => {
  const [, second] = await read('a: 1\n---\n\nlist:\n  - x: 1\n\n  - x: 2\n    y:\n      z: 3\n');
  const paths = [[], ['list', 1], ['list', 1, 'y', 'z'], ['list', 1, 'y', 'absent']];
  expect(paths.map((path) => second.placeOf(path).split(':')[1])).toEqual(['4', '7', '9', '8']);
  const [json] = await read(JSON.stringify({ items: [{ a: 1 }, { a: 2 }] }, null, 2));
  expect(json.placeOf(['items', 1, 'a'])).toBe('standard input:7');
});

const aliasBomb = Array.from(
  { length: 30 },
  (_, level) => `l${level}: &l${level} [${level ? `*l${level - 1}, *l${level - 1}` : 'x'}]`,
).join('\n');

test.each([
  ['bad indentation', 'a:\n  b: 1\n c: 2\n', /^standard input:3:2: not valid YAML/],
  ['a cut-off JSON file', '{\n"a": [1,\n', /^standard input:3:1: not valid YAML or JSON/],
  ['a missing separator', 'kind: Pod\nkind: Node\n', /:2:1: this key appears twice; is a ---/],
  ['a Markdown fence', '```yaml\na: 1\n```\n', /:1: remove this Markdown fence/],
  ['a comment in JSON', '// pods\n{\n  "a": 1\n}\n', /:1: JSON has no comments/],
  ['a non-breaking space', 'a:\u00A01\nb: 2\n', /:1: this line has a non-breaking space/],
  ['a chart template', '{{- if .Values.on }}\na: 1\n', /:1: this is a template/],
  ['binary data', Buffer.from([0x1f, 0x8b, 8, 0, 0]), /:1: not valid text/],
  ['Latin-1', Buffer.from('a: 1\nb: é\n', 'latin1'), /:2: not valid text; save the file as UTF-8/],
  ['UTF-16 with no mark', Buffer.from('a: 1\n', 'utf16le'), /UTF-16 with a byte order mark/],
  ['cut-off UTF-16', Buffer.from('\uFEFFa: 1', 'utf16le').subarray(0, -1), /:1: not valid text/],
  ['deep JSON', '['.repeat(1e5) + ']'.repeat(1e5), /more than 100 levels/],
  ['deep YAML', `a: ${'['.repeat(1e5)}`, /more than 100 levels/],
  ['an alias of itself', 'a: &a [*a]', /more than 100 levels/],
  ['aliases that multiply', aliasBomb, /aliases repeat more than 1,000,000 values/],
])('%s is refused', async (_, content, message) => {
  await expect(read(content)).rejects.toMatchObject({
    name: 'UserError',
    message: expect.stringMatching(message),
  });
});

test('a replacement character that is validly encoded is kept', async () => {
  expect(await valuesOf('{"message": "\uFFFD"}')).toEqual([{ message: '\uFFFD' }]);
});

test('a mistake in JSON with a repeated key still has a line', async () => {
  const [json] = await read('{"a": 1, "a": 2,\n"b": 3}');
  expect(json.placeOf(['b'])).toBe('standard input:2');
});

test('text that kubectl would read as another type is written in quotes', () => {
  const texts = ['yes', 'y', '010', '1_000', '1_0.5', '1e3'];
  expect(dumpYaml(texts)).toBe(texts.map((text) => `- "${text}"\n`).join(''));
});

test('an error does not quote the lines around it', async () => {
  await expect(read('password: hunter2\n bad: [\n')).rejects.not.toThrow('hunter2');
});

test('endless input is cut off', async () => {
  const chunk = Buffer.alloc(2 ** 24);
  const endless = new Readable({ read: () => endless.push(chunk) });
  await expect(readStandardInput(endless)).rejects.toThrow('larger than 256 MiB');
});

describe('on disk', () => {
  let dir;
  beforeEach(async () => (dir = await mkdtemp(join(tmpdir(), 'read-'))));
  afterEach(() => rm(dir, { recursive: true }));

  test("a folder gives its own manifests, in their names' order", async () => {
    await mkdir(join(dir, 'nested.yaml'));
    await writeFile(join(dir, 'b.yml'), 'b: 1');
    await writeFile(join(dir, 'a.json'), '{"a": 1}');
    await writeFile(join(dir, 'notes.txt'), 'hello');
    expect((await readDocuments(dir)).map(({ value }) => value)).toEqual([{ a: 1 }, { b: 1 }]);
  });

  test('a missing file and an oversized one are named', async () => {
    const file = join(dir, 'dump.yaml');
    await expect(readDocuments(file)).rejects.toThrow(`${file}: there is no such file`);
    await writeFile(file, '');
    await truncate(file, 2 ** 28 + 1);
    await expect(readDocuments(file)).rejects.toThrow(`${file}: larger than 256 MiB`);
  });
});
