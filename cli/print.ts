/** Names and reasons come from files and clusters, and must not be able to steer a terminal. */
function harmless(text: string): string {
  return text.replace(/[^\P{Cc}\n]/gu, '\uFFFD');
}

export function print(text: string): void {
  // A reader such as `head` may stop early.
  process.stdout.once('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });
  process.stdout.write(`${harmless(text)}\n`);
}

/** On standard error, so that output for scripts stays clean. */
export function printNote(note: string): void {
  process.stderr.write(`note: ${harmless(note)}\n`);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function money(amount: number): string {
  return amount.toFixed(2);
}
