import { mkdir } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { LOOPBACK, reservePort } from './ports.js';
import { supervise, untilReady, type Supervised } from './process.js';

export interface TemporalServerOptions {
  /** The path of the Temporal CLI. */
  program: string;
  /** A program that runs it, and takes its path as the first argument. */
  launcher?: string;
  /** Without it, histories are kept in memory. */
  dbFile?: string;
  /** Both ports default to free ones, as does 0. */
  port?: number;
  uiPort?: number;
  logFile?: string;
  /** More flags for `temporal server start-dev`. */
  extraArgs?: string[];
  /** Gets each line that the server prints. */
  onLine?: (line: string) => void;
  /** Makes a start that is under way fail. A server that has started is not stopped by it. */
  signal?: AbortSignal;
}

export interface TemporalServer extends Supervised {
  address: string;
  uiUrl: string;
}

const RETENTION_SECONDS = 30 * 24 * 3600;
const SETTINGS = [
  'frontend.enableServerVersionCheck=false',
  // One process gains nothing from partitions, and would forward tasks and polls between them.
  'matching.numTaskqueueReadPartitions=1',
  'matching.numTaskqueueWritePartitions=1',
  // An activity goes to the worker that has just scheduled it, which saves a write and a poll.
  'system.enableActivityEagerExecution=true',
];

/** A Temporal server and its web UI in one process, on loopback. */
export async function startTemporalServer(options: TemporalServerOptions): Promise<TemporalServer> {
  const { program, launcher } = options;
  const port = options.port || (await reservePort());
  const uiPort = options.uiPort || (await reservePort());
  const httpPort = await reservePort();
  if (options.dbFile) await mkdir(dirname(options.dbFile), { recursive: true });

  const child = supervise({
    name: basename(program),
    command: launcher ?? program,
    args: [
      ...(launcher ? [program] : []),
      'server',
      'start-dev',
      `--ip=${LOOPBACK}`,
      `--port=${port}`,
      `--ui-port=${uiPort}`,
      `--http-port=${httpPort}`,
      // Without it the server says nothing of a database that it cannot read.
      '--log-level=error',
      ...SETTINGS.map((setting) => `--dynamic-config-value=${setting}`),
      ...storageArgs(options.dbFile),
      ...(options.extraArgs ?? []),
    ],
    env: { ...withoutTemporalSettings(process.env), TEMPORAL_VERSION_CHECK_DISABLED: '1' },
    logFile: options.logFile,
    onLine: options.onLine,
  });

  const giveUp = (): void => child.kill('SIGKILL');
  options.signal?.addEventListener('abort', giveUp);
  try {
    // The server prints its addresses once it has started.
    const hasStarted = (): boolean => /UI: +http/.test(child.logs());
    await untilReady(child, async () => hasStarted() && (await extendRetention(httpPort)));
    options.signal?.throwIfAborted();
  } catch (error) {
    await child.stop(0);
    throw error;
  } finally {
    options.signal?.removeEventListener('abort', giveUp);
  }
  return {
    ...child,
    address: `${LOOPBACK}:${port}`,
    uiUrl: `http://${LOOPBACK}:${uiPort}`,
    stop: () => child.stop(options.dbFile ? 3000 : 0),
  };
}

/** A user's TEMPORAL_* variables describe some other server, and may hold its key. */
export function withoutTemporalSettings(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith('TEMPORAL_')));
}

function storageArgs(dbFile: string | undefined): string[] {
  if (!dbFile) return [];
  // Workflows start about five times faster with these pragmas.
  const pragmas = ['journal_mode=WAL', 'synchronous=NORMAL'];
  return [`--db-filename=${dbFile}`, ...pragmas.map((pragma) => `--sqlite-pragma=${pragma}`)];
}

/** The default retention of one day would soon lose the history of a removed machine. */
async function extendRetention(httpPort: number): Promise<boolean> {
  const response = await fetch(`http://${LOOPBACK}:${httpPort}/api/v1/namespaces/default/update`, {
    method: 'POST',
    body: JSON.stringify({ config: { workflowExecutionRetentionTtl: `${RETENTION_SECONDS}s` } }),
    signal: AbortSignal.timeout(10_000),
  });
  await response.arrayBuffer();
  return response.ok;
}
