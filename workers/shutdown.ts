import type { Logger } from '../adapters/telemetry/logger.js';
import { SECOND } from '../core/time.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGQUIT'];
/** Inside the 30 s that Kubernetes allows before it kills a pod. */
const DEADLINE = 27 * SECOND;

/** Aborts when the process must stop, and ends the process if stopping then takes too long. */
export function stopSignal(log: Logger): AbortSignal {
  const controller = new AbortController();
  const stop = (cause: string): void => {
    // Under npm, one Ctrl-C arrives twice.
    if (controller.signal.aborted) return;
    log.info({ cause }, 'Stopping');
    controller.abort();
    setTimeout(() => {
      log.error('Could not stop in time; Temporal will retry the unfinished work');
      process.exit(1);
    }, DEADLINE).unref();
  };
  for (const signal of SIGNALS) process.on(signal, () => stop(signal));
  process.on('uncaughtException', (err) => {
    log.error({ err }, 'Unexpected error');
    process.exitCode = 1;
    stop('an unexpected error');
  });
  return controller.signal;
}
