// Planton reads manifests as protobuf JSON, which has several spellings for one thing.
import { inputError, isRecord, type Document, type Path } from '../manifests/document.js';
import { valueAt } from '../manifests/validate.js';

/** These maps hold the user's own keys and values, which must not be respelled. */
const MAPS = ['labels', 'annotations', 'nodeLabels', 'resourceLabels', 'sysctls'];
const NUMBERS =
  /^(count|nodeCount|initialNodeCount|diskSizeGb|podPidsLimit|maxSurge|maxUnavailable|\w+Nodes)$/;

export function camelCase(key: string): string {
  return key.replace(/_([a-z0-9])/g, (_, letter: string) => letter.toUpperCase());
}

/** The document in camelCase, with numbers as numbers and without what protobuf reads as unset. */
export function normalize(document: Document): Document {
  const visit = (value: unknown, path: Path): unknown => {
    if (Array.isArray(value)) return value.map((item, index) => visit(item, [...path, index]));
    if (!isRecord(value)) return value;
    const fields = new Map<string, unknown>();
    for (const [written, child] of Object.entries(value)) {
      const key = camelCase(written);
      if (child === null || child === '') continue;
      if (fields.has(key)) {
        const cause = 'is given twice, in snake_case and in camelCase';
        throw inputError(document, { path: [...path, written], cause });
      }
      const isNumber = NUMBERS.test(key) && typeof child === 'string' && /^\d+$/.test(child);
      const plain = MAPS.includes(key) ? child : visit(child, [...path, written]);
      fields.set(key, isNumber ? Number(child) : plain);
    }
    return Object.fromEntries(fields);
  };
  const asWritten = (path: Path): Path => spell(document.value, path);
  return { ...document, value: visit(document.value, []), asWritten };
}

/** The path with each key spelt as it is in the value. */
function spell(value: unknown, [step, ...rest]: Path): Path {
  if (step === undefined) return [];
  const keys = isRecord(value) ? Object.keys(value) : [];
  const key =
    keys.find((one) => one === step) ?? keys.find((one) => camelCase(one) === step) ?? step;
  return [key, ...spell(valueAt(value, [key]), rest)];
}
