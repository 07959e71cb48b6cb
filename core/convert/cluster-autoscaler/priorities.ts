// The priority expander's configuration: numbers, each with patterns of the names of node groups.
import { RE2JS } from 're2js';
import { z } from 'zod';
import { isRecord } from '../../manifests/document.js';
import { shortened } from '../../text.js';
import type { Fields } from '../fields.js';

export interface Reading {
  notes: Set<string>;
  /** For YAML that a manifest holds as text. `place` is what its errors begin with. */
  parseYaml: (text: string, place: string) => unknown;
}

export interface Priorities {
  from: Fields;
  /** From the highest priority to the lowest. */
  rules: { priority: number; pattern: string; matches: (name: string) => boolean }[];
}

const byPriority = z.record(
  z.string().regex(/^-?\d{1,9}$/),
  z.array(z.union([z.string(), z.number()]).transform(String)),
);

export function readPriorities(from: Fields, field: string, { parseYaml }: Reading): Priorities {
  const written = from.require(field, z.unknown());
  const value = isRecord(written)
    ? written
    : parseYaml(from.require(field, z.string()), `${from.subject}: ${from.nameOf(field)}`);
  const { data } = byPriority.safeParse(value);
  if (!data) from.fail(field, 'must give each priority, a whole number, a list of patterns');
  const rules = Object.entries(data).flatMap(([priority, patterns]) =>
    patterns.map((pattern) => {
      try {
        const expression = RE2JS.compile(pattern);
        const matches = (name: string): boolean => expression.matcher(name).find();
        return { priority: Number(priority), pattern, matches };
      } catch {
        return from.fail(field, `has "${shortened(pattern)}", which is not a regular expression`);
      }
    }),
  );
  return { from, rules: rules.sort((first, second) => second.priority - first.priority) };
}

/** A group that no pattern matches is used only when no other will do. */
export function priorityOf({ rules }: Priorities, name: string): number {
  return rules.find(({ matches }) => matches(name))?.priority ?? (rules.at(-1)?.priority ?? 1) - 1;
}
