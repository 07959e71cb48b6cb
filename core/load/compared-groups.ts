// The manifests of a run in which one file's settings stand in for those of the others.
import { Label } from '../api/names.js';
import { UserError } from '../errors.js';
import { isRecord, partOf, type Document } from '../manifests/document.js';
import type { Scenario } from '../manifests/scenario.js';
import { someOf } from './load.js';

const SETTINGS = ['NodeGroup', 'AutoscalerConfig'];

export function hasNodeGroups(documents: Document[]): boolean {
  return objectsOf(documents).some((object) => kindOf(object) === 'NodeGroup');
}

export function withSettingsOf(
  file: { name: string; documents: Document[] },
  documents: Document[],
): { documents: Document[]; notes: string[] } {
  const objects = objectsOf(file.documents);
  const settings = objects.filter((object) => SETTINGS.includes(kindOf(object)));
  const replaced = new Set(settings.map(kindOf));
  const kept = objectsOf(documents).filter((object) => !replaced.has(kindOf(object)));
  const merged = [...kept, ...settings];
  if (settings.length === 0 || !hasNodeGroups(merged)) {
    throw new UserError(`${file.name}: there is no NodeGroup in it to compare`);
  }
  const hasOthers = settings.length < objects.length;
  const notes = hasOthers ? ['Only its NodeGroups and its AutoscalerConfig are read.'] : [];
  return { documents: merged, notes };
}

/** Nodes whose group a run lacks are never removed, which would pass for a fair comparison. */
export function notesOnMissingGroups({ cluster, fleet }: Scenario): string[] {
  const groups = new Set(fleet.groups.map(({ key }) => key));
  const groupOf = new Map(fleet.machines.map(({ nodeName, group }) => [nodeName, group]));
  const missing = cluster.nodes.flatMap(({ name, labels }) => {
    const group = groupOf.get(name) ?? labels[Label.nodeGroup];
    return group === undefined || groups.has(group) ? [] : group;
  });
  if (missing.length === 0) return [];
  return [
    `There is no NodeGroup ${someOf([...new Set(missing)])}, so its nodes are never removed, and those with no VPSieNode cost nothing.`,
  ];
}

/** The items of lists, each as a document that states its kind. */
function objectsOf(documents: Document[], impliedKind?: string): Document[] {
  return documents.flatMap((document) => {
    const { value } = document;
    if (Array.isArray(value)) {
      const items = value.map((item, index) => partOf(document, [index], item));
      return objectsOf(items, impliedKind);
    }
    if (!isRecord(value)) return document;
    const kind = kindOf(document);
    if (kind.endsWith('List') && 'items' in value) {
      return objectsOf([partOf(document, ['items'], value.items)], kind.slice(0, -4));
    }
    const lacksKind = impliedKind && kind === '';
    return lacksKind ? { ...document, value: { ...value, kind: impliedKind } } : document;
  });
}

function kindOf({ value }: Document): string {
  return isRecord(value) && typeof value.kind === 'string' ? value.kind : '';
}
