import { access, constants, mkdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { messageOf, UserError } from '../../core/errors.js';
import { findPrograms } from '../../programs/find.js';
import { isFree } from '../../programs/ports.js';
import type { Logger } from '../telemetry/logger.js';
import { startEmbeddedServer, type EmbeddedServer } from './embedded-server.js';
import type { EmbeddedSettings } from './settings.js';

const USUAL_PORT = 7233;
const USUAL_UI_PORT = 8233;

/** Validates the settings now, and returns a function that starts the server later. */
export async function prepareEmbedded(
  settings: EmbeddedSettings,
  clusterUid: string,
  log: Logger,
): Promise<() => Promise<EmbeddedServer>> {
  const dataDir = await writableDir(settings.dataDir ?? usualDataDir(clusterUid));
  const { temporal: program } = await findPrograms(['temporal'], (message) => log.info(message));
  return async () => {
    const port = await choosePort('--temporal-port', settings.port, USUAL_PORT);
    const uiPort = await choosePort('--temporal-ui-port', settings.uiPort, USUAL_UI_PORT);
    const server = await startEmbeddedServer({ program, port, uiPort }, dataDir, log);
    const { address, uiUrl } = server;
    log.info({ address, uiUrl, dataDir }, 'Started the embedded Temporal server');
    return server;
  };
}

function usualDataDir(clusterUid: string): string {
  const states = process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state');
  return join(states, 'vpsie-autoscaler', clusterUid);
}

async function writableDir(dir: string): Promise<string> {
  try {
    await mkdir(dir, { recursive: true, mode: 0o700 });
    await access(dir, constants.W_OK);
    return resolve(dir);
  } catch (error) {
    throw new UserError(
      `The embedded Temporal server cannot keep its data (${messageOf(error)}): ` +
        'pass a writable --temporal-data-dir, or --temporal-address.',
    );
  }
}

/** 0 stands for any free port. */
async function choosePort(flag: string, asked: number | undefined, usual: number): Promise<number> {
  if (asked === undefined) return (await isFree(usual)) ? usual : 0;
  if (asked === 0 || (await isFree(asked))) return asked;
  throw new UserError(`Port ${asked} is in use: pass another ${flag}, or 0 for any free one.`);
}
