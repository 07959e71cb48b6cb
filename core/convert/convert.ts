// Converts the settings of Karpenter, GKE's ComputeClasses and Cluster Autoscaler to our resources.
import type { GlobalSettings } from '../api/autoscaler-config.js';
import { groupBy } from '../collections.js';
import { inputError, partOf, type Document } from '../manifests/document.js';
import { closest, valueAt } from '../manifests/validate.js';
import { convertFlags, convertPriorities } from './cluster-autoscaler/groups.js';
import {
  installationIn,
  isFlagList,
  type Installation,
} from './cluster-autoscaler/installations.js';
import { readPriorities, type Priorities, type Reading } from './cluster-autoscaler/priorities.js';
import { convertComputeClass } from './compute-class.js';
import type { Draft, PeerOptions } from './draft.js';
import { Fields } from './fields.js';
import { NodeClasses } from './karpenter/node-class.js';
import { convertNodePool } from './karpenter/node-pool.js';
import { toAutoscalerConfig, toNodeGroups } from './resources.js';

type Format = 'nodePool' | 'nodeClass' | 'computeClass' | 'priorities';

/** The kinds that are converted, each with its format and the versions that are known. */
const KINDS: Record<string, [format: Format, ...apiVersions: string[]]> = {
  NodePool: ['nodePool', 'karpenter.sh/v1', 'karpenter.sh/v1beta1'],
  Provisioner: ['nodePool', 'karpenter.sh/v1alpha5'],
  ComputeClass: ['computeClass', 'cloud.google.com/v1'],
};

export function convertPeers(
  documents: Document[],
  options: PeerOptions,
  parseYaml: Reading['parseYaml'],
): { resources: object[]; notes: string[] } {
  const notes = new Set<string>();
  const reading = { notes, parseYaml };
  const byFormat = groupBy(documents.flatMap(itemsOf), formatOf);
  const objects = (format: Format): Fields[] =>
    withoutDuplicates(byFormat.get(format) ?? []).map((one) =>
      Fields.of(one, subjectOf(one), notes),
    );

  const classes = new NodeClasses(objects('nodeClass'));
  const drafts = [
    ...objects('nodePool').flatMap((pool) => convertNodePool(pool, classes, options)),
    ...objects('computeClass').flatMap((one) => convertComputeClass(one, options)),
  ];
  classes.noteUnused();

  const others = (byFormat.get(undefined) ?? []).map(
    (one) => [one, installationIn(one, reading)] as const,
  );
  const [priorities] = objects('priorities').map((map) =>
    readPriorities(map, 'data.priorities', reading),
  );
  const autoscaler = convertAutoscaler(
    others.flatMap(([, found]) => found ?? []),
    priorities,
    options,
  );
  noteSkipped(
    others.flatMap(([document, found]) => (found ? [] : document)),
    notes,
  );

  const resources = toNodeGroups([...drafts, ...autoscaler.drafts], options, notes);
  if (autoscaler.settings) {
    resources.push(toAutoscalerConfig(autoscaler.settings));
    notes.add(
      'A cluster has one AutoscalerConfig. If yours has one already, merge this one into it.',
    );
  }
  return { resources, notes: [...notes] };
}

function convertAutoscaler(
  [installation, second]: Installation[],
  priorities: Priorities | undefined,
  options: PeerOptions,
): { drafts: Draft[]; settings?: GlobalSettings } {
  second?.flags.from.fail(
    [],
    'its flags are in the input twice; convert one installation at a time',
  );
  if (installation)
    return convertFlags(installation.flags, priorities ?? installation.priorities, options);
  return { drafts: priorities ? convertPriorities(priorities, options) : [] };
}

function textAt({ value }: Document, ...path: string[]): string {
  const found = valueAt(value, path);
  return typeof found === 'string' ? found : '';
}

function subjectOf(document: Document): string {
  return `${textAt(document, 'kind')} ${textAt(document, 'metadata', 'name')}`.trim();
}

function itemsOf(document: Document): Document[] {
  const path = textAt(document, 'kind').endsWith('List') ? ['items'] : [];
  const items = valueAt(document.value, path);
  if (!Array.isArray(items) || isFlagList(items)) return [document];
  return items.flatMap((item, index) => itemsOf(partOf(document, [...path, index], item)));
}

/** Throws for an object whose kind or version is misspelt or missing, which must not be skipped. */
function formatOf(document: Document): Format | undefined {
  const [kind, apiVersion] = [textAt(document, 'kind'), textAt(document, 'apiVersion')];
  const fail = (field: string, cause: string): never => {
    throw inputError(document, { path: [field], cause, subject: subjectOf(document) });
  };
  if (/NodeClass$|^AWSNodeTemplate$/.test(kind)) return 'nodeClass';
  if (kind === 'ConfigMap')
    return /priority-expander/.test(subjectOf(document)) ? 'priorities' : undefined;
  const meant = closest(kind.normalize('NFKC'), Object.keys(KINDS));
  const [format, ...versions] = KINDS[meant ?? ''] ?? [];
  const isKnownVersion = Object.values(KINDS).some((known) => known.includes(apiVersion));
  if (!kind && isKnownVersion) fail('kind', 'is missing');
  const group = versions[0]?.split('/')[0];
  // Other projects have a NodePool or a Provisioner too.
  if (!group || (apiVersion && !closest(apiVersion.split('/')[0]!, [group]))) return undefined;
  if (kind !== meant) fail('kind', `is ${kind}; did you mean ${meant}?`);
  if (!versions.includes(apiVersion)) fail('apiVersion', `must be ${versions.join(' or ')}`);
  return format;
}

/** Two copies of one object would become two groups, each with the whole of its limits. */
function withoutDuplicates(documents: Document[]): Document[] {
  return [...groupBy(documents, subjectOf)].map(([subject, [first, ...copies]]) => {
    const other = copies.find(
      ({ value }) => JSON.stringify(value) !== JSON.stringify(first!.value),
    );
    if (!other) return first!;
    const path = ['metadata', 'name'];
    const cause = `is also that of ${first!.placeOf(path)}; convert only one of them`;
    throw inputError(other, { path, cause, subject });
  });
}

/** Planton's objects are converted by another module. */
function noteSkipped(documents: Document[], notes: Set<string>): void {
  const kinds = documents.map((one) => textAt(one, 'kind') || `the document at ${one.placeOf([])}`);
  const skipped = [...new Set(kinds)].filter((kind) => !kind.startsWith('Gcp'));
  if (skipped.length > 0) notes.add(`Not converted: ${skipped.join(', ')}.`);
}
