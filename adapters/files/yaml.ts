// This uses js-yaml because the `yaml` package needs minutes and gigabytes for a large cluster dump.
import jsYaml, { type DumpOptions, type LoadOptions } from 'js-yaml';
import type { Path } from '../../core/manifests/document.js';

export const MAX_DEPTH = 100;
export const MAX_ALIASED_VALUES = 1_000_000;
/** In a longer text, finding a line takes too long, and the error already names the object. */
const MAX_LOCATED_CHARACTERS = 2 ** 25;

const TRUE = /^(true|True|TRUE|yes|Yes|YES|on|On|ON)$/;
const FALSE = /^(false|False|FALSE|no|No|NO|off|Off|OFF)$/;
const INTEGER = /^[-+]?(\d[\d_]*|0x[\da-fA-F]+|0o[0-7]+)$/;

function scalar(
  name: string,
  matches: (text: string) => boolean,
  construct?: (text: string) => unknown,
): jsYaml.Type {
  const resolve = (text: string | null): boolean => text !== null && matches(text);
  return new jsYaml.Type(`tag:yaml.org,2002:${name}`, { kind: 'scalar', resolve, construct });
}

/** YAML as kubectl reads it: merge keys, `yes` and `no`, `010` as octal, and dates left as text. */
const schema = jsYaml.CORE_SCHEMA.extend({
  implicit: [
    scalar('merge', (text) => text === '<<'),
    scalar(
      'bool',
      (text) => TRUE.test(text) || FALSE.test(text),
      (text) => TRUE.test(text),
    ),
    scalar('int', (text) => INTEGER.test(text), parseInteger),
  ],
  explicit: [scalar('binary', () => true), scalar('timestamp', () => true)],
});

function parseInteger(text: string): number {
  const digits = text.replace(/[-+_]/g, '').replace(/^0(?=[0-7]+$)/, '0o');
  return (text.startsWith('-') ? -1 : 1) * Number(digits);
}

export function loadYaml(text: string, options?: LoadOptions): unknown[] {
  const limits = { maxDepth: MAX_DEPTH, maxTotalMergeKeys: MAX_ALIASED_VALUES };
  return jsYaml.loadAll(text, null, { schema, ...limits, ...options });
}

/** js-yaml quotes text such as `yes` by itself, but not `1_000`, which kubectl reads as a number. */
const outputSchema = jsYaml.DEFAULT_SCHEMA.extend({
  implicit: [scalar('number', (text) => /^[-+]?[\d.][\w.+-]*$/.test(text) && text.includes('_'))],
});

export function dumpYaml(value: unknown, options?: DumpOptions): string {
  const style = { noRefs: true, lineWidth: -1, quotingType: '"' } as const;
  return jsYaml.dump(value, { schema: outputSchema, ...style, ...options });
}

interface Child {
  value: unknown;
  line: number;
}

/**
 * The line of the deepest part of `path` that is written down; its first step is the document's
 * index. This parses the text again, so that files without mistakes do not pay for positions.
 */
export function lineOf(text: string, path: Path): number | undefined {
  if (text.length > MAX_LOCATED_CHARACTERS) return undefined;
  const childrenOf = new Map<unknown, Child[]>();
  const open: Child[][] = [[]];
  const listener: LoadOptions['listener'] = (event, { result, line }) => {
    if (event === 'open') return void open.push([]);
    const children = open.pop() ?? [];
    const value: unknown = result;
    if (value instanceof Object && !childrenOf.has(value)) childrenOf.set(value, children);
    open.at(-1)?.push({ value, line: children[0]?.line ?? line + 1 });
  };
  // The `json` option allows a repeated key, as JSON does.
  const documents = loadYaml(text, { listener, json: true });
  childrenOf.set(documents, open[0] ?? []);

  let line: number | undefined;
  let parent: unknown = documents;
  for (const step of path) {
    const children = childrenOf.get(parent) ?? [];
    // A mapping's children are its keys and values in turn.
    const child = Array.isArray(parent)
      ? children[Number(step)]
      : children.find(({ value }, index) => index % 2 === 0 && value === step);
    line = child?.line ?? line;
    parent = (parent as Record<PropertyKey, unknown> | undefined)?.[step];
  }
  return line;
}
