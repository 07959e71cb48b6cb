// Cluster Autoscaler's flags, read as its own parser reads them.
import { shortened } from '../../text.js';
import { parseDuration } from '../../time.js';
import type { Fields } from '../fields.js';

export class Flags {
  private readonly values = new Map<string, string[]>();
  private readonly asked = new Set<string>();

  constructor(
    words: string[],
    readonly from: Fields,
  ) {
    words.forEach((word, at) => {
      const [, written, value] = /^\s*--?([a-zA-Z][\w.-]*)(?:[= ]\s*(.*?))?\s*$/s.exec(word) ?? [];
      if (!written) {
        // Word processors turn two hyphens into a dash, and the flag would be lost.
        if (/^[\u2010-\u2015]/.test(word))
          from.fail([], `${shortened(word.split('=')[0]!)} must begin with two plain hyphens`);
        return;
      }
      const next = words[at + 1] ?? '-';
      const given = value ?? (/^-(?!\d)/.test(next) ? 'true' : next);
      const name = written.replaceAll('_', '-');
      this.values.set(name, [
        ...(this.values.get(name) ?? []),
        given.replace(/^(["'])(.*)\1$/, '$2'),
      ]);
    });
  }

  /** Every value of a flag that may be repeated. */
  all(name: string): string[] {
    this.asked.add(name);
    return this.values.get(name) ?? [];
  }

  /** The last value wins. */
  text(name: string): string | undefined {
    return this.all(name).at(-1);
  }

  boolean(name: string): boolean | undefined {
    return this.parsed(name, 'true or false', (text) => {
      if (/^(1|t|true)$/i.test(text)) return true;
      return /^(0|f|false)$/i.test(text) ? false : undefined;
    });
  }

  count(name: string): number | undefined {
    return this.parsed(name, 'a whole number', (text) =>
      /^\d+$/.test(text) ? Number(text) : undefined,
    );
  }

  /** A share from 0 to 1, as a percentage that is rounded down. */
  percentage(name: string): number | undefined {
    return this.parsed(name, 'a number from 0 to 1', (text) => {
      const share = /^[\d.]+$/.test(text) ? Number(text) : NaN;
      return share <= 1 ? Math.floor(share * 100 + 1e-9) : undefined;
    });
  }

  milliseconds(name: string): number | undefined {
    return this.parsed(name, 'a duration such as 10m', parseDuration);
  }

  range(name: string): { min: number; max: number } | undefined {
    return this.parsed(name, 'MIN:MAX', (text) => {
      const [, min, max] = /^(\d+):(\d+)$/.exec(text) ?? [];
      return max ? { min: Number(min), max: Number(max) } : undefined;
    });
  }

  /** The flags that were given and never read. */
  unread(): string[] {
    return [...this.values.keys()].filter((name) => !this.asked.has(name));
  }

  known(): string[] {
    return [...this.asked];
  }

  private parsed<T>(
    name: string,
    form: string,
    parse: (text: string) => T | undefined,
  ): T | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    return parse(text) ?? this.from.fail([], `--${name} must be ${form}, not "${shortened(text)}"`);
  }
}
