import { continueAsNew, defineQuery, setCurrentDetails, setHandler } from '@temporalio/workflow';
import type { RequestActivities, Review } from '../../activities/provisioning-requests/index.js';
import type { ObjectRef } from '../../core/api/names.js';
import { Changes, historyIsLong } from '../changes.js';
import { appendToLog, clock, formatLog, linkTo, paragraphs, type RecentLog } from '../details.js';
import { plain, showFacets } from '../display.js';
import { WorkflowId } from '../ids.js';
import { localSteps } from '../steps.js';

const step = (summary: string): RequestActivities['reviewRequest'] =>
  localSteps<RequestActivities>({ summary }).reviewRequest;

const accept = step('Check the pod sets, and accept or refuse the request');
const checkRoom = step('See whether all of the pods have room');
const checkBooking = step('See whether the pods have come');

const ENDINGS = {
  Consumed: 'Its pods have their nodes.',
  Expired:
    'Its booking has expired. Machines that were bought for it and are unused are given back.',
  Failed: 'It has failed. Machines that were bought for it are given back.',
  Deleted: 'It was deleted. Machines that were bought for it and are unused are given back.',
};

export const requestStatusQuery = defineQuery<Review | undefined>('status');

/**
 * Takes one ProvisioningRequest from its acceptance to its end, and keeps its deadlines. Room is
 * promised and machines are granted by `autoscaler` alone, which writes the Provisioned condition.
 * Every step reads the resource, so a new run goes on from wherever the request stands.
 */
export async function provisioningRequest(ref: ObjectRef, log: RecentLog = []): Promise<string> {
  const changes = new Changes();
  let request: Review | undefined;
  setHandler(requestStatusQuery, () => request, { description: 'Where the request stands' });

  async function waitForChange(deadline: number | undefined, summary: string): Promise<void> {
    if (historyIsLong()) await continueAsNew<typeof provisioningRequest>(ref, log);
    await changes.next(deadline, summary);
  }

  request = show(await accept(ref), log);
  while (request.phase === 'Waiting') {
    await waitForChange(request.reviewAt, 'Wait for room for all of the pods');
    request = show(await checkRoom(ref), log);
  }
  while (request.phase === 'Booked') {
    await waitForChange(request.reviewAt, 'Keep the room until the pods come');
    request = show(await checkBooking(ref), log);
  }
  // Someone has reset the status, or created another request under the same name.
  if (request.phase === 'Waiting') return continueAsNew<typeof provisioningRequest>(ref, log);
  if (request.phase === 'Deleted' && request.recreated) {
    return continueAsNew<typeof provisioningRequest>(request.recreated);
  }
  return ENDINGS[request.phase];
}

function show(request: Review, log: RecentLog): Review {
  showFacets({ Phase: request.phase });
  const view = request.phase === 'Deleted' ? undefined : request;
  appendToLog(log, view?.message ? `${request.phase}: ${view.message}` : request.phase);
  const deadline = view?.phase === 'Booked' ? 'The room is kept until' : 'It waits until';
  setCurrentDetails(
    paragraphs(
      view && plain(`${view.asksFor}.`),
      view?.reviewAt !== undefined && `${deadline} ${clock(view.reviewAt)}.`,
      formatLog(log),
      `Its machines are granted by ${linkTo(WorkflowId.autoscaler, 'autoscaler')}.`,
    ),
  );
  return request;
}
