import { spawnSync } from 'node:child_process';
import { findPrograms } from '../../programs/find.js';

const LOADER = '/lib64/ld-linux-x86-64.so.2';

/**
 * At each start the Temporal server takes a checksum of the file that was executed, which costs a
 * second of CPU for its 600 MB. When Linux's loader runs the server, that file is the small loader.
 */
export async function quickTemporalLauncher() {
  const { temporal } = await findPrograms(['temporal']);
  return spawnSync(LOADER, ['--verify', temporal]).status === 0 ? LOADER : undefined;
}
