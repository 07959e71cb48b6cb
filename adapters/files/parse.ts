import { YAMLException } from 'js-yaml';
import { UserError } from '../../core/errors.js';
import type { Document, Path } from '../../core/manifests/document.js';
import { lineOf, loadYaml, MAX_ALIASED_VALUES, MAX_DEPTH } from './yaml.js';

const TOO_DEEP = `nested more than ${MAX_DEPTH} levels deep`;
const TOO_ALIASED = `its aliases repeat more than ${MAX_ALIASED_VALUES.toLocaleString('en')} values`;
/** Clearer messages for some of the parser's. */
const CAUSES: [RegExp, string][] = [
  [/maxDepth/, TOO_DEEP],
  [/maxTotalMergeKeys/, TOO_ALIASED],
  [/duplicated mapping key/, 'this key appears twice; is a --- missing between two objects?'],
  [/^tab characters/, 'YAML must be indented with spaces, not tabs'],
];
/** Text that is often pasted by mistake. The parser reports it late and does not name it. */
const PASTE_MISTAKES: [RegExp, string][] = [
  [/^```/, 'remove this Markdown fence'],
  [/^\s*\/\//, 'JSON has no comments; remove this one'],
  [/^\s*\u00A0|:\u00A0/, 'this line has a non-breaking space; type a plain one'],
  [/^\s*\{\{/, 'this is a template; give the output of `helm template`'],
];
const LINES_BEFORE_ERROR = 3;
/** Separates the objects that `jq`, or several runs of `kubectl get -o json`, print in a row. */
const BETWEEN_JSON_OBJECTS = /^(?=\{)(?<=\}\s+)/m;

/** YAML documents, or JSON values one after another. Empty documents are dropped. */
export function parseDocuments(source: string, name: string): Document[] {
  // Files that were joined with `cat` each keep their own byte order mark.
  const text = source.replace(/^\uFEFF+/gm, '');
  const jsonTexts = text.split(BETWEEN_JSON_OBJECTS);
  const json = parseJson(jsonTexts);
  const values = json ?? parseYaml(text, name);
  checkExtent(values, text.length + MAX_ALIASED_VALUES, name);
  const placeOf = (path: Path): string => {
    const line = lineOf(json ? jsonTexts.join('--- ') : text, path);
    return line === undefined ? name : `${name}:${line}`;
  };
  return values
    .map((value, index): Document => ({ value, placeOf: (path) => placeOf([index, ...path]) }))
    .filter(({ value }) => value !== null && value !== undefined);
}

/** The YAML parser also reads JSON, but more slowly, and only one value for each document. */
function parseJson(texts: string[]): unknown[] | undefined {
  try {
    return texts.map((text): unknown => JSON.parse(text));
  } catch {
    return undefined;
  }
}

function parseYaml(text: string, name: string): unknown[] {
  try {
    return loadYaml(text);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // The library's own message quotes the lines around the mistake, which may be a Secret's.
    const { reason, mark } = error;
    const mistake = mark && pasteMistakeNear(text, mark.line);
    if (mistake) throw new UserError(`${name}:${mistake}`);
    const cause = CAUSES.find(([pattern]) => pattern.test(reason))?.[1];
    const place = mark ? `${name}:${mark.line + 1}:${mark.column + 1}` : name;
    throw new UserError(`${place}: ${cause ?? `not valid YAML or JSON: ${reason}`}`);
  }
}

function pasteMistakeNear(text: string, errorLine: number): string | undefined {
  const lines = text.split('\n', errorLine + 1);
  for (let index = Math.max(0, errorLine - LINES_BEFORE_ERROR); index <= errorLine; index++) {
    const cause = PASTE_MISTAKES.find(([pattern]) => pattern.test(lines[index] ?? ''))?.[1];
    if (cause) return `${index + 1}: ${cause}`;
  }
  return undefined;
}

/** YAML aliases can make a short text expand into a huge or endless value. */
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
