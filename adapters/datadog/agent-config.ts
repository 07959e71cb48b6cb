// Settings as Datadog's agent finds them: a DD_* variable first, then the key in datadog.yaml.
import { UserError } from '../../core/errors.js';
import { isRecord, type Document, type Path } from '../../core/manifests/document.js';
import { decode } from '../files/decode.js';
import { readFlagFile } from '../files/flag-file.js';
import { parseDocuments } from '../files/parse.js';

/** The value may be a secret, so messages name only its origin. */
export interface Setting {
  value: unknown;
  /** Such as `DD_SITE`, or `datadog.yaml:3: site`. */
  origin(): string;
}

export class AgentConfig {
  /** By dotted name, in lower case, since the agent takes keys in any case, nested or dotted. */
  private readonly inFile = new Map<string, Setting>();

  constructor(
    readonly env: NodeJS.ProcessEnv,
    file?: string,
  ) {
    if (!file) return;
    const text = decode(readFlagFile('--datadog-config', file), file);
    const [document, second] = parseDocuments(text, file);
    if (second) throw new UserError(`${second.placeOf([])}: give one document, not several`);
    if (!document) return;
    if (!isRecord(document.value) || 'apiVersion' in document.value) {
      throw new UserError(`${file}: expected the keys of datadog.yaml, such as api_key`);
    }
    this.flatten(document, document.value, []);
  }

  /** A value that is blank counts as unset. */
  get(key: string): Setting | undefined {
    const found = [this.variable(variableOf(key)), this.inFile.get(key)];
    return found.find((setting) => setting && !isBlank(setting.value));
  }

  integer(key: string, fallback: number, least: number, most: number): number {
    const setting = this.get(key);
    if (!setting) return fallback;
    const { value } = setting;
    const number = typeof value === 'string' && /^\s*\d+\s*$/.test(value) ? Number(value) : value;
    const valid = typeof number === 'number' && Number.isInteger(number);
    if (valid && number >= least && number <= most) return number;
    return refuse(setting, `a whole number from ${least} to ${most}`);
  }

  boolean(key: string, fallback: boolean): boolean {
    const setting = this.get(key);
    if (!setting) return fallback;
    const text = JSON.stringify(setting.value).replace(/["\s]/g, '');
    if (/^(1|t|true)$/i.test(text)) return true;
    return /^(0|f|false)$/i.test(text) ? false : refuse(setting, 'true or false');
  }

  variable(name: string): Setting | undefined {
    const value = this.env[name];
    return isBlank(value) ? undefined : { value, origin: () => name };
  }

  /** Unlike `get`, this finds a key that is present but blank. */
  fileKey(key: string): Setting | undefined {
    return this.inFile.get(key);
  }

  /** Whatever is set under a section and is not among the keys. */
  unknownKeysIn(section: string, keys: string[]): string[] {
    const known = (name: string): boolean =>
      keys.some((key) => name === key || name === variableOf(key) || name.startsWith(`${key}.`));
    return [
      ...[...this.inFile.keys()].filter((name) => name.startsWith(`${section}.`)),
      ...Object.keys(this.env).filter((name) => name.startsWith(`${variableOf(section)}_`)),
    ].filter((name) => !known(name));
  }

  private flatten(document: Document, mapping: Record<string, unknown>, parent: Path): void {
    for (const [name, value] of Object.entries(mapping)) {
      const path = [...parent, name];
      const key = path.join('.').toLowerCase();
      const origin = (): string => `${document.placeOf(path)}: ${key}`;
      if (this.inFile.has(key)) throw new UserError(`${origin()} is given twice`);
      this.inFile.set(key, { value, origin });
      if (isRecord(value)) this.flatten(document, value, path);
    }
  }
}

export function refuse(setting: Setting, expected: string): never {
  throw new UserError(`${setting.origin()} must be ${expected}.`);
}

export function textOf(setting: Setting): string {
  return typeof setting.value === 'string' ? setting.value.trim() : refuse(setting, 'text');
}

function variableOf(key: string): string {
  return `DD_${key.toUpperCase().replaceAll('.', '_')}`;
}

function isBlank(value: unknown): boolean {
  return value === undefined || value === null || (typeof value === 'string' && !value.trim());
}
