// Writes the files that are derived from the source. With --check, fails if one is out of date.
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { Command } from 'commander';
import { parse, stringify } from 'yaml';
import { createMetrics } from '../dist/adapters/telemetry/metrics.js';
import { crdFolder, toCrd, toOpenApi } from '../dist/core/api/crd.js';
import { DEFINITIONS } from '../dist/core/api/definitions.js';
import { addWorkerFlags } from '../dist/workers/flags.js';
import { dashboardFile } from './dashboard/layout.js';
import { chartInputs, plainManifests } from './chart/files.js';

const notice = (source) => `Generated from ${source} by \`npm run generate\`. Do not edit.`;
const NOTICE = notice('core/api');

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

function flagPage() {
  const { options } = addWorkerFlags(new Command());
  const row = ({ flags, defaultValueDescription: fallback, description, envVar }) => {
    const meaning = description.replaceAll('<', '&lt;') + (envVar ? `. Also $${envVar}` : '');
    return `| \`${flags}\` | ${fallback ? `\`${fallback}\`` : ''} | ${meaning.replaceAll('$', '\\$')} |`;
  };
  const section = (heading) => [
    `## ${heading.replace(':', '')}\n\n| Flag | Default | Meaning |\n| --- | --- | --- |`,
    ...options.filter((option) => option.helpGroupHeading === heading).map(row),
    '',
  ];
  return [
    `<!-- ${notice('workers/flags.ts')} -->\n\n# The worker's flags\n`,
    'A duration is written as `90s` or `1h30m`. A switch is `--name`, or `--name=false`.\n',
    ...[...new Set(options.map((option) => option.helpGroupHeading))].flatMap(section),
  ].join('\n');
}

function metricPage() {
  const row = ({ name, type, labelNames, help }) =>
    `| \`${name}\` | ${type} | ${labelNames.join(', ')} | ${help} |`;
  return [
    `<!-- ${notice('adapters/telemetry/metrics.ts')} -->\n\n# Metrics\n`,
    "Beside these, `/metrics` has the Temporal SDK's `temporal_*`, and `process_*` and `nodejs_*`.\n",
    '| Metric | Type | Labels | Meaning |\n| --- | --- | --- | --- |',
    ...createMetrics().registry.getMetricsAsArray().map(row),
    '',
  ].join('\n');
}

async function alertPage() {
  const source = 'deploy/monitoring/alerts.yaml';
  const { groups } = parse(await readFile(new URL(`../${source}`, import.meta.url), 'utf8'));
  const inWords = (text) => text.replace(/{{ \$labels\.(\w+) }}/g, (_, name) => name.toUpperCase());
  const row = ({ alert, for: wait, labels, annotations: { summary, description } }) =>
    `| \`${alert}\` | ${labels.severity}${wait ? `, after ${wait}` : ''} | ${inWords(summary)} | ${inWords(description)} |`;
  return [
    `<!-- ${notice(source)} -->\n\n# Alerts\n`,
    '| Alert | Severity | Means | What to do |\n| --- | --- | --- | --- |',
    ...groups.flatMap(({ rules }) => rules.map(row)),
    '',
  ].join('\n');
}

const files = DEFINITIONS.flatMap((definition) => [
  [`${crdFolder(definition.group)}/${definition.plural}.yaml`, crdFile(definition)],
  [`docs/reference/${definition.kind.toLowerCase()}.md`, fieldPage(definition)],
]);
files.push(['docs/reference/flags.md', flagPage()], ['docs/reference/metrics.md', metricPage()]);
files.push(
  ['deploy/monitoring/dashboard.json', dashboardFile()],
  ['docs/reference/alerts.md', await alertPage()],
);

async function write(files) {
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
}

await write([...files, ...chartInputs(files)]);
await write(await plainManifests(notice('deploy/chart')));
