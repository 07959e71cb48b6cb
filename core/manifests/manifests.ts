import { ensure } from '../collections.js';
import { keyOf } from '../api/names.js';
import type { KubeObject } from '../api/object.js';
import { shortened } from '../text.js';
import { inputError, isRecord, partOf, type Document } from './document.js';
import { isHarmless } from './harmless-kinds.js';
import { KINDS, versionsOf, type KnownKind } from './kinds.js';
import { Notes, titleOf, uncheckedName } from './notes.js';
import { closest, validate } from './validate.js';

/** The checked objects of the input, by kind. Like `kubectl apply`, the last of a name wins. */
export class Manifests {
  readonly notes = new Notes();
  private readonly byKind = new Map<string, Map<string, KubeObject>>();
  private readonly overridden = new Map<string, KubeObject>();
  private generatedNames = 0;

  constructor(documents: Document[]) {
    for (const document of documents) this.add(document);
  }

  /** In order of key, so that the order of the files does not change the plan. */
  all<T extends KubeObject = KubeObject>(kind: string): T[] {
    const objects = this.byKind.get(kind) ?? new Map<string, KubeObject>();
    return [...objects.keys()].sort().map((key) => objects.get(key) as T);
  }

  get<T extends KubeObject = KubeObject>(kind: string, key: string): T | undefined {
    return this.byKind.get(kind)?.get(key) as T | undefined;
  }

  /** Of an object that is given more than once, the copy that the others would change. */
  earliest<T extends KubeObject>(kind: string, key: string): T | undefined {
    return this.overridden.get(`${kind} ${key}`) as T | undefined;
  }

  replace<T extends KubeObject>(object: T): void {
    this.byKind.get(object.kind ?? '')?.set(keyOf(object.metadata), object);
  }

  /** Makes the earliest copy of an object count, as a change to the one that counted. */
  swapCopies<T extends KubeObject>(counted: T, earliest: T): void {
    this.overridden.set(titleOf(counted), counted);
    this.replace(earliest);
  }

  remove({ kind = '', metadata }: KubeObject): void {
    this.byKind.get(kind)?.delete(keyOf(metadata));
  }

  private add(document: Document, impliedKind?: string): void {
    const { value } = document;
    if (value === null) return;
    if (Array.isArray(value)) {
      return value.forEach((item, index) => this.add(partOf(document, [index], item), impliedKind));
    }
    if (!isRecord(value)) {
      throw inputError(document, { path: [], cause: 'this is not a Kubernetes object' });
    }
    // Helm leaves `{}` for a template that renders nothing.
    if (Object.keys(value).length === 0) return;
    const kind = value.kind ?? impliedKind;
    if (typeof kind !== 'string') {
      const hint = 'monthlyPrice' in value ? '; offerings go in --offerings' : '';
      throw inputError(document, { path: ['kind'], cause: `is missing${hint}` });
    }
    if (kind.endsWith('List') && 'items' in value) {
      // The API server leaves the kind off the items of a PodList.
      return this.add(partOf(document, ['items'], value.items), kind.slice(0, -4) || undefined);
    }
    const known = this.recognise(document, kind, value.apiVersion);
    if (known) this.keep(partOf(document, [], this.named(value)), kind, known);
  }

  private recognise(document: Document, kind: string, apiVersion: unknown): KnownKind | undefined {
    const group = typeof apiVersion === 'string' ? apiVersion.replace(/\/?[^/]*$/, '') : undefined;
    const known = KINDS.get(kind);
    const name = uncheckedName(document.value as object);
    const type = `${shortened(kind)} in ${shortened(group === undefined ? 'no API' : String(apiVersion))}`;
    if (known && (group ?? known.group) === known.group) {
      const versions = versionsOf(known);
      if (group !== undefined && !versions.includes(String(apiVersion))) {
        const sentence = `Objects of kind ${type} are read as ${versions[0]}, but a cluster may refuse them`;
        this.notes.addAbout(name, sentence);
      }
      return known;
    }
    const siblings = [...KINDS].filter(([, each]) => each.group === group).map(([name]) => name);
    const meant = known ? undefined : closest(kind.normalize('NFKC'), siblings);
    if (!meant) {
      const sentence = `Objects of kind ${type} are left out, with any pods that they would make`;
      if (known || !isHarmless(kind, group)) this.notes.addAbout(name, sentence);
      return undefined;
    }
    throw inputError(document, { path: ['kind'], cause: `is ${kind}; did you mean ${meant}?` });
  }

  private named(object: Record<string, unknown>): Record<string, unknown> {
    const { metadata } = object;
    if (!isRecord(metadata) || metadata.name || typeof metadata.generateName !== 'string') {
      return object;
    }
    const name = `${metadata.generateName}${this.generatedNames++}`;
    return { ...object, metadata: { ...metadata, name } };
  }

  private keep(document: Document, kind: string, known: KnownKind): void {
    const { schema, namespaced, preferredCopy } = known;
    const { name, namespace: given } = (document.value as Partial<KubeObject>).metadata ?? {};
    const namespace = namespaced ? given || 'default' : undefined;
    const key = keyOf({ namespace, name: name ?? '' });
    const subject = name ? `${kind} ${key}` : kind;
    const checked = validate(schema, document, subject) as KubeObject;
    const object = { ...checked, kind, metadata: { ...checked.metadata, namespace } };
    const objects = ensure(this.byKind, kind, () => new Map<string, KubeObject>());
    const earlier = objects.get(key);
    if (earlier && originOf(earlier) === preferredCopy && originOf(object) !== preferredCopy) {
      const copy = preferredCopy === 'written' ? 'that is not from' : 'from';
      this.notes.add(`A ${kind} is given more than once; the copy ${copy} a cluster counts.`);
      this.overridden.set(subject, object);
      return;
    }
    if (earlier) {
      this.notes.add(`A ${kind} is given more than once; the last counts.`);
      ensure(this.overridden, subject, () => earlier);
    }
    objects.set(key, object);
  }
}

function originOf({ metadata }: KubeObject): KnownKind['preferredCopy'] {
  return metadata.uid || metadata.resourceVersion ? 'stored' : 'written';
}
