import type { ServerResponse } from 'node:http';
import type { Switches } from './switches.js';
import { failure, gatewayPage, success, type Reply } from './wire.js';

export type FaultKind =
  /** The connection is cut. Unlike the others, the call takes effect by default. */
  | 'lost-reply'
  /** No answer ever comes. */
  | 'hang'
  /** An HTML 502. */
  | 'bad-gateway'
  | 'error-in-200'
  | 'error-500'
  | 'data-false'
  /** HTTP 200 with a body that is not JSON. */
  | 'garbage';

export interface Fault {
  kind: FaultKind;
  /** Whether the call is carried out all the same. */
  takesEffect: boolean;
  /** How many more calls fail. Infinity means all of them. */
  times: number;
  /** For the two kinds with an error envelope. */
  message: string;
}

/** Returns the reply to send in place of the true one, if there is to be any. */
export function injectFault(
  { kind, message }: Fault,
  response: ServerResponse,
  switches: Switches,
): Reply | undefined {
  switch (kind) {
    case 'lost-reply':
      response.destroy();
      return undefined;
    case 'hang':
      return undefined;
    case 'bad-gateway':
      return gatewayPage(502, 'Bad Gateway');
    case 'error-in-200':
      return failure(200, message, switches);
    case 'error-500':
      return failure(500, message, switches);
    case 'data-false':
      return success(false);
    case 'garbage':
      return { status: 200, body: '<html><body>Down for maintenance</body></html>' };
  }
}
