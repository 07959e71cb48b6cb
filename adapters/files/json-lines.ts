import { closeSync, openSync, writeFileSync } from 'node:fs';
import { messageOf, UserError } from '../../core/errors.js';

const BUFFERED_CHARACTERS = 2 ** 16;

/** One JSON value a line. It writes synchronously, since a stream would buffer a whole run. */
export class JsonLinesFile {
  private readonly descriptor: number;
  private buffered = '';

  constructor(private readonly path: string) {
    this.descriptor = this.orRefuse(() => openSync(path, 'w'));
  }

  write(value: unknown): void {
    this.buffered += `${JSON.stringify(value)}\n`;
    if (this.buffered.length >= BUFFERED_CHARACTERS) this.flush();
  }

  close(): void {
    this.flush();
    closeSync(this.descriptor);
  }

  private flush(): void {
    const text = this.buffered;
    this.buffered = '';
    this.orRefuse(() => writeFileSync(this.descriptor, text));
  }

  private orRefuse<T>(action: () => T): T {
    try {
      return action();
    } catch (error) {
      throw new UserError(`${this.path}: cannot be written: ${messageOf(error)}`);
    }
  }
}
