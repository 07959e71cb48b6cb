import { messageOf } from '../../core/errors.js';
import { SECOND } from '../../core/time.js';
import { pause } from '../abort.js';
import type { Logger } from '../telemetry/logger.js';
import { isStatus } from './errors.js';

interface Watch {
  start(): Promise<void>;
  stop(): void;
}

const RETRY = 5 * SECOND;

/** Retries until aborted, since the namespace, the CRD or our permission may be created later. */
export function startOnceAllowed(watch: Watch, subject: string, log: Logger): AbortController {
  const controller = new AbortController();
  const { signal } = controller;
  signal.addEventListener('abort', () => watch.stop());
  async function keepTrying(): Promise<void> {
    let lastCause: string | undefined;
    while (!signal.aborted) {
      try {
        return await watch.start();
      } catch (error) {
        const cause = messageOf(error);
        const isNew = cause !== lastCause && !signal.aborted && !isStatus(error, 404);
        if (isNew) log.warn(`Cannot watch ${subject}, and will keep trying: ${cause}`);
        lastCause = cause;
      }
      await pause(RETRY, signal);
    }
  }
  void keepTrying();
  return controller;
}
