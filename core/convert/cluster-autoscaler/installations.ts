// Finds Cluster Autoscaler's flags wherever people keep them: in a workload's manifest, in the values
// of its Helm chart, or on a command line.
import { z } from 'zod';
import { isRecord, type Document, type Path } from '../../manifests/document.js';
import { valueAt } from '../../manifests/validate.js';
import { Fields } from '../fields.js';
import { argumentsIn, isProgram } from './command-line.js';
import { Flags } from './flags.js';
import { readPriorities, type Priorities, type Reading } from './priorities.js';

export interface Installation {
  flags: Flags;
  /** Helm's values can hold the priority expander's ConfigMap too. */
  priorities?: Priorities;
}

const SUBJECT = 'Cluster Autoscaler';
const POD_SPECS: Path[] = [['spec'], ['spec', 'template', 'spec']];
/** The values alone, as a subchart's, and in a Flux HelmRelease or an Argo CD Application. */
const VALUES: Path[] = [
  [],
  ['cluster-autoscaler'],
  ['clusterAutoscaler'],
  ['spec', 'values'],
  ['spec', 'valuesContent'],
  ['spec', 'source', 'helm', 'valuesObject'],
  ['spec', 'source', 'helm', 'values'],
];
const CHART_KEYS = [
  'autoDiscovery',
  'autoscalingGroups',
  'autoscalingGroupsnamePrefix',
  'expanderPriorities',
];
const OWN_FLAG =
  /^(--)?(scale-down-|expander|skip-nodes-with-|max-nodes-total|nodes\b|balance-similar-)/;

const scalar = z.union([z.string(), z.number(), z.boolean()], 'must be text').transform(String);
const container = z.object({
  name: z.string().optional(),
  image: z.string().optional(),
  command: z.array(scalar).default([]),
  args: z.array(scalar).default([]),
  env: z.array(z.object({ name: z.string(), value: scalar.optional() })).default([]),
});

export function installationIn(document: Document, reading: Reading): Installation | undefined {
  const { value } = document;
  const from = Fields.of(document, SUBJECT, reading.notes);
  if (typeof value === 'string') {
    const words = argumentsIn(value);
    return words.length > 0 ? { flags: new Flags(words, from) } : undefined;
  }
  if (isFlagList(value)) return { flags: new Flags(value, from) };
  return inWorkload(value, from) ?? inValues(document, reading);
}

export function isFlagList(value: unknown): value is string[] {
  const isWords = Array.isArray(value) && value.every((word) => typeof word === 'string');
  return isWords && value.some((word) => word.startsWith('--'));
}

function inWorkload(value: unknown, from: Fields): Installation | undefined {
  for (const path of POD_SPECS.map((spec) => [...spec, 'containers'])) {
    const containers = valueAt(value, path);
    const index = Array.isArray(containers) ? containers.findIndex(runsProgram) : -1;
    if (index < 0) continue;
    const { command, args, env } = from.require([...path, index], container);
    const variables = new Map(env.map(({ name, value }) => [name, value]));
    const words = [...command, ...args].map((word) =>
      word.replace(/\$[({]?(\w+)[)}]?/g, (written, name: string) => variables.get(name) ?? written),
    );
    const shellFlag = /(^|\/)(ba|a|da)?sh$/.test(words[0] ?? '')
      ? words.findIndex((word) => /^-\w*c$/.test(word))
      : -1;
    const given = shellFlag < 0 ? words : argumentsIn(words.slice(shellFlag + 1).join(' '));
    return { flags: new Flags(given, from) };
  }
  return undefined;
}

function runsProgram(candidate: unknown): boolean {
  const { name, image, command, args } = isRecord(candidate) ? candidate : {};
  const words = [name, image, command, args]
    .flat()
    .flatMap((text) => (typeof text === 'string' ? text.split(/\s+/) : []));
  return words.some(isProgram);
}

function inValues(document: Document, reading: Reading): Installation | undefined {
  for (const path of VALUES) {
    const found = valueAt(document.value, path);
    const isText = typeof found === 'string' && path.length > 0;
    const value = isText ? reading.parseYaml(found, document.placeOf(path)) : found;
    if (!isChartValues(value)) continue;
    const placeOf = (rest: Path): string => document.placeOf([...path, ...rest]);
    return readValues(Fields.of({ value, placeOf }, SUBJECT, reading.notes), reading);
  }
  return undefined;
}

function isChartValues(value: unknown): boolean {
  if (!isRecord(value) || 'kind' in value) return false;
  const flags = isRecord(value.extraArgs)
    ? Object.keys(value.extraArgs)
    : [value.customArgs].flat();
  return (
    CHART_KEYS.some((key) => key in value) || flags.some((flag) => OWN_FLAG.test(String(flag)))
  );
}

/** Gives the flags that the chart would render. */
function readValues(values: Fields, reading: Reading): Installation {
  const boundsOf = (group: Fields): string[] =>
    ['minSize', 'maxSize', 'name'].map((key) => group.require(key, scalar));
  const listed = values
    .items('autoscalingGroups')
    .map((group) => `--nodes=${boundsOf(group).join(':')}`);
  const prefixed = values.items('autoscalingGroupsnamePrefix').map((group) => {
    const [min, max, name] = boundsOf(group);
    return `--node-group-auto-discovery=mig:namePrefix=${name},min=${min},max=${max}`;
  });
  // The chart ignores whatever follows a _ in a key, so that a flag can be repeated.
  const extra = Object.keys(values.peek('extraArgs', z.looseObject({})) ?? {}).map((key) => {
    const value = values.read(['extraArgs', key], z.union([scalar, z.array(scalar)]));
    return `--${key.split('_')[0]}${value === undefined || value === '' ? '' : `=${String(value)}`}`;
  });
  const custom = values.read('customArgs', z.array(z.string())) ?? [];
  const priorities = values.has('expanderPriorities')
    ? readPriorities(values, 'expanderPriorities', reading)
    : undefined;
  const flags = new Flags([...listed, ...prefixed, ...extra, ...custom], values);
  const others = Object.keys(values.peek([], z.looseObject({})) ?? {});
  const groupKeys = ['autoscalingGroups', 'autoscalingGroupsnamePrefix'];
  const left = others.filter(
    (key) =>
      ![...groupKeys, 'extraArgs', 'customArgs', 'expanderPriorities'].includes(key) &&
      values.has([key]),
  );
  if (left.length > 0)
    values.note(
      `these values are for its own installation or cloud, and are left out: ${left.join(', ')}.`,
    );
  values.skip(...left.map((key) => [key]));
  values.noteUnread();
  return { flags, priorities };
}
