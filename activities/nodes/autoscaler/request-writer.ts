// Writes what a decision has found for each ProvisioningRequest.
import pLimit from 'p-limit';
import { Resource } from '../../../adapters/kubernetes/paths.js';
import { isRefused } from '../../../adapters/kubernetes/refusals.js';
import { Store } from '../../../adapters/kubernetes/store.js';
import { keyOf } from '../../../core/api/names.js';
import type { Validity } from '../../../core/decisions/scale-requests.js';
import { messageOf } from '../../../core/errors.js';
import { isSameJson } from '../../../core/json.js';
import { holdFor } from '../../../core/provisioning-requests/holds.js';
import {
  BOOKING_TIME,
  type ProvisioningRequest,
} from '../../../core/provisioning-requests/resource.js';
import {
  isPromise,
  statusAfter,
  type RequestOutcome,
} from '../../../core/provisioning-requests/status.js';
import { announce } from '../../provisioning-requests/events.js';
import type { Dependencies } from '../dependencies.js';
import { isFresh } from '../validity.js';
import { StatusWriter, type StatusWrite } from './status-writer.js';

const PARALLEL_HOLDS = 16;

export class RequestWriter {
  private readonly store: Store<ProvisioningRequest>;
  private readonly writer: StatusWriter;
  private openPromises = 0;

  constructor(private readonly dependencies: Dependencies) {
    this.store = new Store(dependencies.kube, Resource.provisioningRequests);
    this.writer = new StatusWriter(dependencies);
  }

  /** A decision that begins while this is true may not see some booking, and so must promise no room. */
  get isPromising(): boolean {
    return this.openPromises > 0;
  }

  /** False while some outcome is still to be written, so that the caller looks again soon. */
  writeAll(outcomes: RequestOutcome[], validity: Validity): Promise<boolean> {
    const { requests, clock } = this.dependencies;
    const writes = outcomes.flatMap((outcome): StatusWrite[] => {
      const subject = requests?.requests.get(keyOf(outcome.request));
      const status = subject && statusAfter(subject, outcome, clock.now());
      if (!status || isSameJson(status, subject.status)) return [];
      return [{ subject, write: () => this.write(outcome, validity) }];
    });
    return this.writer.writeAll(writes);
  }

  private async write(outcome: RequestOutcome, validity: Validity): Promise<void> {
    const { clock, events } = this.dependencies;
    const step = Number(isPromise(outcome));
    this.openPromises += step;
    try {
      if (!(await this.holdNodes(outcome))) return;
      const edited = await this.store.editStatus(outcome.request, (current) =>
        isFresh(validity, clock.now()) ? statusAfter(current, outcome, clock.now()) : undefined,
      );
      if (edited) announce(events, edited);
    } finally {
      this.openPromises -= step;
    }
  }

  /** False if one of the nodes has gone, which the next decision will see. */
  private async holdNodes({ request, hold = [] }: RequestOutcome): Promise<boolean> {
    const { nodes, timings, clock, log } = this.dependencies;
    if (timings.holdTimeout === 0) return true;
    const until = clock.now() + BOOKING_TIME;
    const arePresent = await pLimit(PARALLEL_HOLDS).map(hold, async (node) => {
      try {
        return Boolean(await nodes.edit(node, (marked) => holdFor(marked, request.uid, until)));
      } catch (error) {
        if (!isRefused(error)) throw error;
        log.warn(`Could not hold ${node.name} for ${keyOf(request)}: ${messageOf(error)}`);
        return true;
      }
    });
    return arePresent.every(Boolean);
  }
}
