import { AsyncLocalStorage } from 'node:async_hooks';
import { destination, levels, pino, stdTimeFunctions } from 'pino';
import type { DestinationStream, Logger } from 'pino';
import pretty from 'pino-pretty';
import { UserError } from '../../core/errors.js';

export type { Logger };

export interface LogOptions {
  level: 'debug' | 'info' | 'warn' | 'error' | 'silent';
  format: 'json' | 'console';
}

const SECRET_FIELDS = ['token', 'accessToken', 'clientSecret', 'apiKey', 'authorization'];
const context = new AsyncLocalStorage<object>();

/** Adds the fields to every line that `work` logs, through any logger and however deep. */
export function withLogContext<T>(fields: object, work: () => T): T {
  return context.run({ ...context.getStore(), ...fields }, work);
}

export function createLogger(
  { level, format }: LogOptions,
  output: DestinationStream = destination({ dest: 1, sync: true }),
): Logger {
  return pino(
    {
      level,
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: describeError },
      redact: SECRET_FIELDS.flatMap((field) => [field, `*.${field}`]),
      mixin: (_fields, severity) => ({
        ...context.getStore(),
        ...(severity >= (levels.values.error ?? 0) && { caller: caller() }),
      }),
    },
    format === 'json' ? output : prettyPrinted(output),
  );
}

/** For code that needs a logger where nobody reads one. */
export function silentLogger(): Logger {
  return pino({ level: 'silent' });
}

function prettyPrinted(output: DestinationStream): DestinationStream {
  const format = pretty.prettyFactory({
    colorize: process.stdout.isTTY === true && pretty.isColorSupported,
    singleLine: true,
    translateTime: false,
  });
  return { write: (line) => output.write(format(line)) };
}

/** Logs only these fields, because libraries attach requests with credentials to their errors. */
function describeError(error: unknown, depth = 0): object {
  if (!(error instanceof Error)) return { message: String(error) };
  return {
    type: error.name,
    message: error.message,
    ...(!(error instanceof UserError) && { stack: error.stack }),
    ...(error.cause !== undefined && depth < 4 && { cause: describeError(error.cause, depth + 1) }),
  };
}

function caller(): string | undefined {
  const frames = new Error().stack?.split('\n').slice(1) ?? [];
  const frame = frames.find((line) => !/node_modules.pino|telemetry.logger\.[jt]s/.test(line));
  return frame?.match(/([^/\\]+[/\\][^/\\]+:\d+):\d+\)?$/)?.[1];
}
