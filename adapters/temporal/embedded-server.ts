// Starts the embedded server whatever state its database is in. The resources hold all that is
// needed to carry on, so a damaged database costs only its histories.
import { access, constants, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf } from '../../core/errors.js';
import { SECOND } from '../../core/time.js';
import { ProgramExited } from '../../programs/errors.js';
import {
  startTemporalServer,
  type TemporalServer,
  type TemporalServerOptions,
} from '../../programs/temporal-server.js';
import { aborted, pause } from '../abort.js';
import type { Logger } from '../telemetry/logger.js';
import { Database, showsDamage } from './database.js';
import { limitHistories } from './history-limit.js';

export interface EmbeddedServer extends TemporalServer {
  /** Aborts when the running server meets damage. `stop` then sets the database aside. */
  damaged: AbortSignal;
}

type Options = Pick<TemporalServerOptions, 'program' | 'port' | 'uiPort'>;

/** These errors can come from an undamaged database, so they are no reason to replace it. */
const NOT_DAMAGE = /database is locked|SQLITE_BUSY|disk is full|out of memory|cannot allocate/;

/** Longer than the worker takes to end its activities. */
const DAMAGED_SERVER_LIFE = 25 * SECOND;

/** The start failed because of the database file. The message is the server's. */
class Damaged extends Error {}

export async function startEmbeddedServer(
  options: Options,
  dataDir: string,
  log: Logger,
): Promise<EmbeddedServer> {
  const database = new Database(dataDir);
  const setAside = async (cause: string): Promise<void> => {
    const folder = await database.setAside();
    log.warn(
      { folder, cause },
      "Set Temporal's damaged database aside, to start from the resources",
    );
  };
  const server = await open(options, database)
    .catch((error: unknown) => diagnose(error, options, database))
    .catch(async (error: unknown) => {
      if (!(error instanceof Damaged)) throw error;
      await setAside(error.message);
      return open(options, database);
    });

  const stopping = new AbortController();
  void limitHistories(database, server.address, log, stopping.signal);
  // Calls to a damaged server can hang, which would keep the caller from ever calling `stop`.
  void aborted(server.damaged)
    .then(() => pause(DAMAGED_SERVER_LIFE, stopping.signal))
    .then(() => server.stop());
  return {
    ...server,
    async stop() {
      if (stopping.signal.aborted) return;
      stopping.abort();
      await server.stop();
      if (server.damaged.aborted) await setAside(messageOf(server.damaged.reason));
    },
  };
}

async function open(options: Options, database: Database): Promise<EmbeddedServer> {
  await database.prepare();
  const damage = new AbortController();
  const server = await startTemporalServer({
    ...options,
    dbFile: database.file,
    // With some damage the server neither starts nor exits.
    signal: damage.signal,
    onLine(line) {
      if (showsDamage(line)) damage.abort(new Damaged(line));
    },
  }).catch(async (error: unknown) => {
    await database.abandon();
    damage.signal.throwIfAborted();
    throw error;
  });
  await database.finish();
  return { ...server, damaged: damage.signal };
}

/**
 * Handles a start that failed with an unknown message. The database counts as damaged only if the
 * server starts on a new one, on the same disk and ports, and then fails on this one again.
 */
async function diagnose(
  failure: unknown,
  options: Options,
  database: Database,
): Promise<EmbeddedServer> {
  const mayBeDamage = (error: unknown): error is Error =>
    error instanceof ProgramExited && !error.bySignal && !NOT_DAMAGE.test(error.message);
  if (!mayBeDamage(failure)) throw failure;
  const trial = join(dirname(database.file), 'trial');
  const clear = (): Promise<void> => rm(trial, { recursive: true, force: true });
  try {
    await access(database.file, constants.R_OK | constants.W_OK);
    await clear();
    await (await startTemporalServer({ ...options, dbFile: join(trial, 'trial.db') })).stop();
  } catch {
    throw failure;
  } finally {
    await clear();
  }
  return open(options, database).catch((error: unknown) => {
    throw mayBeDamage(error) ? new Damaged(error.message) : error;
  });
}
