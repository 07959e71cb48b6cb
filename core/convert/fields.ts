// Reads one object of another autoscaler and remembers what was read, so that the rest can be named.
import { z } from 'zod';
import { formatPath, inputError, isRecord } from '../manifests/document.js';
import type { Document, Path } from '../manifests/document.js';
import { closest, validate, valueAt } from '../manifests/validate.js';

/** Dots separate the steps of a text. A key that has a dot of its own needs a list. */
type Where = string | Path;

interface Source {
  document: Document;
  /** What messages call the object, such as `NodePool web`. */
  subject: string;
  notes: Set<string>;
  /** The paths that were asked for, whether or not they are set. */
  asked: Path[];
}

/** Short names such as `gpu` and `tpu` are too alike for one to be taken for a typo of the other. */
const SHORTEST_MISSPELT = 6;

const startsWith = (path: Path, start: Path): boolean =>
  start.every((step, index) => path[index] === step);

const isEmpty = (value: unknown): boolean =>
  value === '' || Object.keys(typeof value === 'object' ? (value ?? {}) : [value]).length === 0;

export class Fields {
  private constructor(
    private readonly source: Source,
    private readonly path: Path,
  ) {}

  static of(document: Document, subject: string, notes: Set<string>): Fields {
    return new Fields({ document, subject, notes, asked: [] }, []);
  }

  get subject(): string {
    return this.source.subject;
  }

  /** The part of the object at this place, which must be a mapping if it is set. */
  at(where: Where): Fields {
    this.peek(where, z.looseObject({}));
    return new Fields(this.source, this.pathTo(where));
  }

  items(where: Where): Fields[] {
    const path = this.pathTo(where);
    const items = this.peek(where, z.array(z.looseObject({}))) ?? [];
    if (items.length === 0) this.skip(where);
    return items.map((_, index) => new Fields(this.source, [...path, index]));
  }

  /** The field's value, which then counts as converted. */
  read<T>(where: Where, schema: z.ZodType<T>): T | undefined {
    this.skip(where);
    return this.peek(where, schema);
  }

  require<T>(where: Where, schema: z.ZodType<T>): T {
    const value = this.read(where, schema);
    if (value !== undefined) return value;
    this.refuseMisspelt();
    return this.fail(where, 'is missing');
  }

  /** The field's value, which still counts as left out. */
  peek<T>(where: Where, schema: z.ZodType<T>): T | undefined {
    const { document, subject } = this.source;
    const path = this.pathTo(where);
    const value = valueAt(document.value, path) ?? undefined;
    if (value === undefined) return undefined;
    const asWritten = (rest: Path): Path => [...path, ...rest];
    return validate(schema, { ...document, value, asWritten }, subject);
  }

  has(where: Where): boolean {
    return !isEmpty(valueAt(this.source.document.value, this.pathTo(where)) ?? null);
  }

  /** Marks fields that need no note. */
  skip(...places: Where[]): void {
    this.source.asked.push(...places.map((where) => this.pathTo(where)));
  }

  nameOf(where: Where = []): string {
    return formatPath(this.pathTo(where));
  }

  note(sentence: string): void {
    this.source.notes.add(`${this.subject}: ${sentence}`);
  }

  /** A note that begins with the field's name, and stands in for its conversion. */
  explain(where: Where, rest: string): void {
    this.skip(where);
    this.note(`${this.nameOf(where)} ${rest}`);
  }

  fail(where: Where, cause: string): never {
    const { document, subject } = this.source;
    throw inputError(document, { path: this.pathTo(where), cause, subject });
  }

  /** A misspelt limit or requirement would otherwise be left out, and the group would buy more. */
  refuseMisspelt(): void {
    const { asked, document } = this.source;
    for (const path of this.unread(this.path)) {
      const depth = path.findIndex((_, at) => !this.isOnTheWay(path.slice(0, at + 1)));
      const parent = path.slice(0, depth);
      const unset = asked
        .filter((one) => one.length > depth && startsWith(one, parent))
        .map((one) => String(one[depth]))
        .filter((key) => key.length >= SHORTEST_MISSPELT)
        .filter((key) => valueAt(document.value, [...parent, key]) === undefined);
      const meant = depth >= 0 && closest(String(path[depth]).normalize('NFKC'), unset);
      const place = path.slice(this.path.length, depth + 1);
      if (meant) this.fail(place, `is not a field; did you mean ${meant}?`);
    }
  }

  /** Names every field that was not read. Values are never shown, since some are secrets. */
  noteUnread(lead = 'no counterpart, so left out'): void {
    const names = this.unread(this.path).map(formatPath);
    if (names.length > 0) this.note(`${lead}: ${names.join(', ')}.`);
  }

  private unread(path: Path): Path[] {
    const value = valueAt(this.source.document.value, path) ?? null;
    if (isEmpty(value) || this.source.asked.some((one) => startsWith(path, one))) return [];
    if (isRecord(value)) return Object.keys(value).flatMap((key) => this.unread([...path, key]));
    if (!Array.isArray(value) || !this.isOnTheWay(path)) return [path];
    return value.flatMap((_, index) => this.unread([...path, index]));
  }

  private isOnTheWay(path: Path): boolean {
    return this.source.asked.some((one) => startsWith(one, path));
  }

  private pathTo(where: Where): Path {
    return [...this.path, ...(typeof where === 'string' ? where.split('.') : where)];
  }
}
