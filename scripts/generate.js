// Writes the files that are derived from the source. With --check, fails if one is out of date.
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { stringify } from 'yaml';
import { toCrd, toOpenApi } from '../dist/core/resources/crd.js';
import { DEFINITIONS } from '../dist/core/resources/definitions.js';

const NOTICE = 'Generated from core/resources by `npm run generate`. Do not edit.';

function crdFile(definition) {
  const yaml = stringify(toCrd(definition), { aliasDuplicateObjects: false, version: '1.1' });
  return `# ${NOTICE}\n${yaml}`;
}

function fieldRows(schema, path) {
  return Object.entries(schema.properties ?? {}).flatMap(([name, field]) => {
    const choices = (field.enum ?? field.items?.enum)?.join(', ');
    const type = choices ?? field.type ?? 'integer or string';
    const required = schema.required?.includes(name) ? ', required' : '';
    return [
      `| \`${path}.${name}\` | ${type}${required} | ${field.description ?? ''} |`,
      ...fieldRows(field.items ?? field, `${path}.${name}${field.items ? '[]' : ''}`),
    ];
  });
}

function fieldPage({ kind, group, version, description, spec, status }) {
  return [
    `<!-- ${NOTICE} -->\n\n# ${kind}\n\n\`${group}/${version}\`. ${description}\n`,
    '| Field | Type | Meaning |\n| --- | --- | --- |',
    ...fieldRows(toOpenApi(spec), 'spec'),
    ...fieldRows(toOpenApi(status), 'status'),
    '',
  ].join('\n');
}

const files = DEFINITIONS.flatMap((definition) => [
  [`deploy/crds/${definition.plural}.yaml`, crdFile(definition)],
  [`docs/reference/${definition.kind.toLowerCase()}.md`, fieldPage(definition)],
]);

for (const [path, content] of files) {
  const url = new URL(`../${path}`, import.meta.url);
  if (!process.argv.includes('--check')) {
    await mkdir(new URL('.', url), { recursive: true });
    await writeFile(url, content);
  } else if ((await readFile(url, 'utf8').catch(() => '')) !== content) {
    console.error(`${path} is out of date: run npm run generate`);
    process.exitCode = 1;
  }
}
