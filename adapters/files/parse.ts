import { YAMLException } from 'js-yaml';
import { UserError } from '../../core/errors.js';
import type { Document, Path } from '../../core/manifests/document.js';
import { lineOf, loadYaml, MAX_ALIASED_VALUES, MAX_DEPTH } from './yaml.js';

/** Past this size, finding a line would hold up an error that already names the object. */
const MAX_LOCATED_CHARACTERS = 2 ** 25;
const TOO_DEEP = `nested more than ${MAX_DEPTH} levels deep`;
const TOO_ALIASED = `its aliases repeat more than ${MAX_ALIASED_VALUES.toLocaleString('en')} values`;
const CAUSES: [RegExp, string][] = [
  [/maxDepth/, TOO_DEEP],
  [/maxTotalMergeKeys/, TOO_ALIASED],
  [/duplicated mapping key/, 'this key appears twice; is a --- missing between two objects?'],
  [/^tab characters/, 'YAML must be indented with spaces, not tabs'],
];
/** Text that gets pasted into files, which the parser trips over only later and obscurely. */
const STRAYS: [RegExp, string][] = [
  [/^```/, 'remove this Markdown fence'],
  [/^\s*\/\//, 'JSON has no comments; remove this one'],
  [/^\s*\u00A0|:\u00A0/, 'this line has a non-breaking space; type a plain one'],
  [/^\s*\{\{/, 'this is a template; give the output of `helm template`'],
];
const STRAY_REACH = 3;

/** YAML documents, or JSON values one after another. Empty documents are dropped. */
export function parseDocuments(source: string, name: string): Document[] {
  const { text, values } = parseJson(source) ?? { text: source, values: parseYaml(source, name) };
  checkExtent(values, text.length + MAX_ALIASED_VALUES, name);
  const placeOf = (path: Path): string => {
    const line = text.length > MAX_LOCATED_CHARACTERS ? undefined : tryLineOf(text, path);
    return line === undefined ? name : `${name}:${line}`;
  };
  return values
    .map((value, index): Document => ({ value, placeOf: (path) => placeOf([index, ...path]) }))
    .filter(({ value }) => value !== null && value !== undefined);
}

/** Returns too a YAML text with the same documents on the same lines. */
function parseJson(source: string): { text: string; values: unknown[] } | undefined {
  if (!/^\s*[{[]/.test(source)) return undefined;
  const parse = (parts: string[]): ReturnType<typeof parseJson> => {
    try {
      return { text: parts.join('--- '), values: parts.map((part): unknown => JSON.parse(part)) };
    } catch {
      return undefined;
    }
  };
  // The second form is what `jq` and several `kubectl get -o json` in a row print.
  return parse([source]) ?? parse(source.split(/(?<=\}[ \t\r\n]{1,80})^(?=\{)/m));
}

function parseYaml(text: string, name: string): unknown[] {
  try {
    return loadYaml(text);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // The library's own message quotes the lines around the mistake, which may be a Secret's.
    const { reason, mark } = error;
    const stray = mark && strayNear(text, mark.line);
    if (stray) throw new UserError(`${name}:${stray}`);
    const cause = CAUSES.find(([pattern]) => pattern.test(reason))?.[1];
    const place = mark ? `${name}:${mark.line + 1}:${mark.column + 1}` : name;
    throw new UserError(`${place}: ${cause ?? `not valid YAML or JSON: ${reason}`}`);
  }
}

function strayNear(text: string, errorLine: number): string | undefined {
  const lines = text.split('\n', errorLine + 1);
  for (let index = Math.max(0, errorLine - STRAY_REACH); index <= errorLine; index++) {
    const cause = STRAYS.find(([pattern]) => pattern.test(lines[index] ?? ''))?.[1];
    if (cause) return `${index + 1}: ${cause}`;
  }
  return undefined;
}

/** JSON allows a few things that YAML does not, such as a repeated key. */
function tryLineOf(text: string, path: Path): number | undefined {
  try {
    return lineOf(text, path);
  } catch {
    return undefined;
  }
}

/** Without aliases a text has no more values than characters; with them it may have no end. */
function checkExtent(values: unknown[], maxValues: number, name: string): void {
  let count = 0;
  const visit = (value: unknown, depth: number): void => {
    if (++count > maxValues) throw new UserError(`${name}: ${TOO_ALIASED}`);
    if (typeof value !== 'object' || value === null) return;
    if (depth > MAX_DEPTH) throw new UserError(`${name}: ${TOO_DEEP}`);
    for (const child of Object.values(value)) visit(child, depth + 1);
  };
  visit(values, 0);
}
