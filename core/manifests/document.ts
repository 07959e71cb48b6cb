import { UserError } from '../errors.js';

export type Path = readonly PropertyKey[];

/** One parsed value of an input file, which can say where its parts were written. */
export interface Document {
  value: unknown;
  /** Such as `app.yaml:12`. It may be slow, so it is for errors only. */
  placeOf: (path: Path) => string;
  /** For a converted value, maps a path in the value to its path in the file. */
  asWritten?: (path: Path) => Path;
}

export function partOf(document: Document, path: Path, value: unknown): Document {
  return { value, placeOf: (rest) => document.placeOf([...path, ...rest]) };
}

export interface Problem {
  path: Path;
  /** Follows the field's name: "must be ...", "is missing". */
  cause: string;
  /** The object that the path starts from, such as `Deployment shop/web`. */
  subject?: string;
}

/** `app.yaml:12: Deployment shop/web: spec.replicas must be a number` */
export function inputError(document: Document, problem: Problem): UserError {
  const { cause, subject } = problem;
  const path = document.asWritten?.(problem.path) ?? problem.path;
  const sentence = [formatPath(path), cause].filter(Boolean).join(' ');
  return new UserError([document.placeOf(path), subject, sentence].filter(Boolean).join(': '));
}

export function formatPath(path: Path): string {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`));
  return steps.join('').replace(/^\./, '');
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
