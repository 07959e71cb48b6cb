import { keyOf } from '../api/names.js';
import type { KubeObject } from '../api/object.js';
import { shortened } from '../text.js';

const NAMES_SHOWN = 3;

/** What was assumed or left out, for people. */
export class Notes extends Set<string> {
  private readonly subjects = new Map<string, Set<string>>();

  /** Subjects of the same sentence share one note, so that a large input gives few. */
  addAbout(subject: string, sentence: string): void {
    this.subjects.set(sentence, (this.subjects.get(sentence) ?? new Set<string>()).add(subject));
  }

  list(): string[] {
    const shared = [...this.subjects].map(([sentence, subjects]) => {
      const shown = [...subjects].sort().slice(0, NAMES_SHOWN).join(', ');
      const more = subjects.size > NAMES_SHOWN ? ` and ${subjects.size - NAMES_SHOWN} more` : '';
      return `${sentence}: ${shown}${more}.`;
    });
    return [...this, ...shared];
  }
}

/** Such as `Deployment shop/web`. */
export function titleOf({ kind, metadata }: KubeObject): string {
  return `${kind} ${keyOf(metadata)}`;
}

/** The name of an object that has not been checked, and so may have none. */
export function uncheckedName({ metadata }: { metadata?: { name?: unknown } }): string {
  return typeof metadata?.name === 'string' ? shortened(metadata.name) : 'one with no name';
}
