import { gatewayPage, type Reply } from '../http.js';
import type { Switches } from './switches.js';
import { failure, success } from './wire.js';

/** Each gives the reply to send in place of the true one, if there is to be any. */
export const FAULTS = {
  'lost-reply': () => undefined,
  hang: () => undefined,
  'bad-gateway': () => gatewayPage(502, 'Bad Gateway'),
  'error-in-200': (message, switches) => failure(200, message, switches),
  'error-500': (message, switches) => failure(500, message, switches),
  'data-false': () => success(false),
  garbage: () => ({ status: 200, body: '<html><body>Down for maintenance</body></html>' }),
} satisfies Record<string, (message: string, switches: Switches) => Reply | undefined>;

export type FaultKind = keyof typeof FAULTS;
