import { createLogger, type LogOptions } from '../../adapters/telemetry/logger.js';

/** A real logger, and all that it has written. */
export function recordingLogger(options: Partial<LogOptions> = {}) {
  const lines: string[] = [];
  const output = { write: (line: string) => void lines.push(line) };
  const log = createLogger({ level: 'debug', format: 'json', ...options }, output);
  return { log, lines, entries: () => lines.map((line) => JSON.parse(line)) };
}
