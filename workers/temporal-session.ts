import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Connection, type Client } from '@temporalio/client';
import { handoverActivities } from '../activities/handover.js';
import { pause, Scope, unlessAborted } from '../adapters/abort.js';
import {
  causeOf,
  connectTemporal,
  TemporalUnreachable,
  type TemporalTarget,
} from '../adapters/temporal/client.js';
import { loadApiKey } from '../adapters/temporal/credentials.js';
import {
  claimNamespace,
  ensureSearchAttributes,
  isClaimed,
} from '../adapters/temporal/namespace.js';
import { createTemporalWorker, type TemporalWorker } from '../adapters/temporal/worker.js';
import { messageOf, UserError } from '../core/errors.js';
import { SECOND } from '../core/time.js';
import type { WorkerContext } from './feature.js';
import { hasOlderRuns, untilReplaced } from './older-runs.js';

const WORKFLOW_BUNDLE = fileURLToPath(new URL('../workflow-bundle.js', import.meta.url));
const API_KEY_REFRESH = 10 * SECOND;
const CLAIM_CHECK = 5 * SECOND;

/** This replica, as Temporal and the lease know it. */
export interface Replica extends WorkerContext {
  identity: string;
  clusterUid: string;
  /** The workflow types of the features that are off. */
  typesOff: string[];
}

/** A Temporal namespace that is reachable and ours. */
export interface Session {
  target: TemporalTarget;
  client: Client;
  searchAttributes: boolean;
}

export async function openSession(replica: Replica, target: TemporalTarget): Promise<Session> {
  if (!existsSync(WORKFLOW_BUNDLE)) {
    throw new UserError(`${WORKFLOW_BUNDLE} is missing: run \`npm run build\`.`);
  }
  const client = await connectTemporal(target, replica.identity);
  try {
    await claimNamespace(client, replica.clusterUid);
    return { target, client, searchAttributes: await ensureSearchAttributes(client, replica.log) };
  } catch (error) {
    await client.connection.close();
    if (error instanceof UserError) throw error;
    const { namespace } = target;
    throw new UserError(`Cannot start workflows in namespace "${namespace}": ${causeOf(error)}`);
  }
}

/** Like `openSession`, but tries again for as long as the server cannot be reached. */
export async function awaitSession(replica: Replica, target: TemporalTarget): Promise<Session> {
  for (;;) {
    try {
      return await openSession(replica, target);
    } catch (error) {
      if (!(error instanceof TemporalUnreachable)) throw error;
      replica.log.warn(`Still trying. ${error.message}`);
      await sleep(2 * SECOND);
    }
  }
}

interface Work {
  activities: object;
  mayAct?: () => boolean;
  /** Called once the worker polls, or waits only for an older release's runs to be replaced. */
  onPolling(): void;
}

/** Runs workflows and activities until the signal aborts, and then closes the session. */
export async function poll(
  replica: Replica,
  session: Session,
  work: Work,
  until: AbortSignal,
): Promise<void> {
  const { target, client, searchAttributes } = session;
  const activities = { ...work.activities, ...handoverActivities };
  const toRun = { activities, mayAct: work.mayAct, workflowBundle: WORKFLOW_BUNDLE };
  const worker = await createTemporalWorker({ ...replica, ...toRun, target });
  const refresh = setInterval(() => void refreshApiKey(replica, session, worker), API_KEY_REFRESH);
  try {
    const scope = new Scope(until);
    // Polling waits, since the tasks of an older release's runs would fail as nondeterministic.
    const isUpgrade = await hasOlderRuns(client).catch(() => false);
    const upgraded = isUpgrade ? untilReplaced(client, scope.signal) : Promise.resolve();
    scope.add(upgraded.then(() => worker.run(scope.signal)));
    scope.add(keepNamespace(replica, session, scope.signal));
    const { address, namespace } = target;
    replica.log.info({ address, namespace, searchAttributes }, 'Polling Temporal');
    if (!until.aborted) work.onPolling();
    await scope.ended();
  } finally {
    clearInterval(refresh);
    await client.connection.close();
  }
}

/** Restores our claim and the search attributes if the server loses its database. */
async function keepNamespace(
  { clusterUid, log }: Replica,
  { client, searchAttributes }: Session,
  until: AbortSignal,
): Promise<void> {
  const restore = async (): Promise<void> => {
    if (await isClaimed(client)) return;
    log.warn('Temporal has lost our workflows; they will be started again from the resources');
    if (searchAttributes && !(await ensureSearchAttributes(client, log))) {
      throw new UserError(
        'Temporal has lost our search attributes. A restart goes on without them.',
      );
    }
    await claimNamespace(client, clusterUid);
  };
  while (!until.aborted) {
    await pause(CLAIM_CHECK, until);
    await unlessAborted(restore(), until).catch((error: unknown) => {
      // An outage is for /readyz to report.
      if (error instanceof UserError) throw error;
      if (!until.aborted)
        log.debug(`Could not check our claim on the namespace: ${causeOf(error)}`);
    });
  }
}

async function refreshApiKey(
  { log }: Replica,
  { target, client }: Session,
  worker: TemporalWorker,
): Promise<void> {
  try {
    const apiKey = target.apiKeyFile && loadApiKey(target);
    if (!apiKey) return;
    if (client.connection instanceof Connection) client.connection.setApiKey(apiKey);
    await worker.setApiKey(apiKey);
  } catch (error) {
    log.warn(`Keeping the old Temporal API key: ${messageOf(error)}`);
  }
}
