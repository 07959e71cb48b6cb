import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../core/time.js';
import { withCluster } from '../cluster.js';
import type { GroupName, OutputFormat } from '../flags.js';
import { print, printNote } from '../print.js';
import type { KnownWorker } from '../worker.js';
import type { StatusFlags } from './command.js';
import { PALETTE, toTables } from './tables.js';
import { watchStatus, type StatusWatches } from './watches.js';

/** A burst of changes makes one redraw. */
const REDRAW_PERIOD = SECOND / 2;

export function showStatus(
  name: GroupName | undefined,
  flags: StatusFlags,
  worker: KnownWorker,
): Promise<void> {
  return withCluster(flags, { readOnly: true }, async ({ kube, findGroup }) => {
    const group = name && (await findGroup(name)).metadata;
    const watches = await watchStatus(kube, {
      namespace: group?.namespace ?? flags.namespace,
      group: group?.name,
      stopSwitchNamespace: flags.vpsieSecretNamespace,
      worker,
    });
    try {
      const { forbidden } = watches;
      if (forbidden.length > 0)
        printNote(`Left out, as you may not list: ${forbidden.join(', ')}.`);
      if (flags.watch) await follow(watches, flags.output);
      else if (flags.output === 'json') print(JSON.stringify(watches.read(), null, 2));
      else print(toTables(watches.read(), Date.now()), PALETTE);
    } finally {
      watches.stop();
    }
  });
}

/** A terminal is redrawn, ages included. A pipe gets one more report for each change. */
async function follow(watches: StatusWatches, output: OutputFormat): Promise<void> {
  const redraws = output === 'table' && process.stdout.isTTY;
  let readerIsThere = true;
  process.stdout.once('error', () => (readerIsThere = false));
  let shown: string | undefined;
  let wasLive = true;

  for (; readerIsThere; await sleep(REDRAW_PERIOD)) {
    const overview = watches.read();
    const tables = toTables(overview, Date.now());
    const json = JSON.stringify(overview);
    const content = redraws ? tables : json;
    const isLive = watches.isLive();
    if (content === shown && isLive === wasLive) continue;

    if (redraws) console.clear();
    if (output === 'json') print(json);
    else print(`${tables}\n`, PALETTE);
    if (!isLive) printNote('Cut off from the API server, so this may be old. Trying again.');
    shown = content;
    wasLive = isLive;
  }
}
