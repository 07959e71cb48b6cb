import { styleText } from 'node:util';
import { withoutControls } from '../core/text.js';

/** The colour of each word that should catch the eye in a table. */
export type Palette = Record<string, 'green' | 'yellow' | 'red'>;

export function print(text: string, palette?: Palette): void {
  const safe = withoutControls(text);
  process.stdout.write(`${palette && wantsColour() ? paint(safe, palette) : safe}\n`);
}

/** A reader such as `head` may stop early, which is no failure of ours. */
export function ignoreClosedPipes(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EPIPE') throw error;
    });
  }
}

function wantsColour(): boolean {
  const { NO_COLOR, FORCE_COLOR } = process.env;
  if (NO_COLOR) return false;
  if (FORCE_COLOR) return !['0', 'false'].includes(FORCE_COLOR);
  return process.stdout.isTTY && process.stdout.hasColors();
}

/** Only a word that is a cell of its own, and after the layout, so that the columns stay put. */
function paint(text: string, palette: Palette): string {
  return text.replace(/(?<= {2})\w+(?= {2}|$)/gm, (word) => {
    const colour = Object.hasOwn(palette, word) && palette[word];
    return colour ? styleText(colour, word, { validateStream: false }) : word;
  });
}

/** On standard error, so that output for scripts stays clean. */
export function printNote(note: string): void {
  process.stderr.write(`note: ${withoutControls(note)}\n`);
}

export function printError(message: string): void {
  process.stderr.write(`error: ${withoutControls(message)}\n`);
}

export function money(amount: number): string {
  return amount.toFixed(2);
}
