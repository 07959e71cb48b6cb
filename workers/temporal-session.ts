import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Connection, type Client } from '@temporalio/client';
import { causeOf, connectTemporal, type TemporalTarget } from '../adapters/temporal/client.js';
import { loadApiKey } from '../adapters/temporal/credentials.js';
import { claimNamespace, ensureSearchAttributes } from '../adapters/temporal/namespace.js';
import { createTemporalWorker, type TemporalWorker } from '../adapters/temporal/worker.js';
import { messageOf, UserError } from '../core/errors.js';
import { SECOND } from '../core/time.js';
import type { WorkerContext } from './feature.js';

const WORKFLOW_BUNDLE = fileURLToPath(new URL('../workflow-bundle.js', import.meta.url));
const API_KEY_REFRESH = 10 * SECOND;

/** This replica, as Temporal and the lease know it. */
export interface Replica extends WorkerContext {
  identity: string;
  clusterUid: string;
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

export interface Work {
  activities: object;
  mayAct?: () => boolean;
  /** Called once the worker polls. */
  onPolling(): void;
}

/** Runs workflows and activities until the signal aborts, and then closes the session. */
export async function poll(
  replica: Replica,
  session: Session,
  work: Work,
  until: AbortSignal,
): Promise<void> {
  const { log, metrics, identity } = replica;
  const { target, client, searchAttributes } = session;
  const { activities, mayAct } = work;
  const worker = await createTemporalWorker({
    ...{ target, identity, log, metrics, activities, mayAct },
    workflowBundle: WORKFLOW_BUNDLE,
  });
  const refresh = setInterval(() => void refreshApiKey(replica, session, worker), API_KEY_REFRESH);
  try {
    const running = worker.run(until);
    const { address, namespace } = target;
    log.info({ address, namespace, searchAttributes }, 'Polling Temporal');
    if (!until.aborted) work.onPolling();
    await running;
  } finally {
    clearInterval(refresh);
    await client.connection.close();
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
