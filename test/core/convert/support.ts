import { readFileSync } from 'node:fs';
import { parseDocuments } from '../../../adapters/files/parse.js';
import { isCommandLine } from '../../../core/convert/cluster-autoscaler/command-line.js';
import { convertPeers } from '../../../core/convert/convert.js';

export const SITE = { project: 'acme', cluster: 'prod', location: 'us-central1' };

export const fixture = (name) =>
  readFileSync(new URL(`fixtures/${name}.yaml`, import.meta.url), 'utf8');

/** The input is a text, or objects. */
export function convert(input, options = SITE) {
  const text = typeof input === 'string' ? input : JSON.stringify(input);
  const documents = isCommandLine(text)
    ? [{ value: text, placeOf: () => 'in.sh' }]
    : parseDocuments(text, 'in.yaml');
  const parseYaml = (inner, place) => parseDocuments(inner, place)[0]?.value;
  const { resources, notes } = convertPeers(documents, options, parseYaml);
  const groups = resources.filter(({ kind }) => kind === 'NodeGroup');
  return {
    names: groups.map(({ metadata }) => metadata.name),
    specs: groups.map(({ spec }) => spec),
    spec: groups[0]?.spec,
    config: resources.find(({ kind }) => kind === 'AutoscalerConfig')?.spec.globalSettings,
    notes: notes.join('\n'),
  };
}

/** Each requirement as a short text, such as `cpu Gt 7`. */
export const required = ({ requirements }) =>
  requirements.map(({ key, operator, values = [] }) =>
    [key.split('/')[1], operator, ...values].join(' '),
  );
