import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, delimiter, dirname, resolve } from 'node:path';
import { messageOf, UserError } from '../../core/errors.js';
import { ProgramError } from '../../programs/errors.js';
import { isInUse, STATE_FOLDER } from '../directory.js';
import { urlFileIn, type FaultRequest } from './request.js';

/** Has the sandbox in `dir`, or else the one that KUBECONFIG names, act. Returns its report. */
export async function sendToSandbox(request: FaultRequest, dir?: string): Promise<string> {
  const stateDir = dir === undefined ? stateDirOfKubeconfig() : resolve(dir, STATE_FOLDER);
  if (!(await isInUse(stateDir))) {
    throw new UserError(`No sandbox is running in ${dirname(stateDir)}.`);
  }
  if (!existsSync(urlFileIn(stateDir))) {
    throw new UserError(
      'The sandbox is still starting or playing its demo. Try again when it says "Ctrl-C stops the sandbox".',
    );
  }

  const url = await readFile(urlFileIn(stateDir), 'utf8');
  const response = await fetch(url, { method: 'POST', body: JSON.stringify(request) }).catch(
    (error: Error) => {
      throw new ProgramError(`The sandbox did not answer: ${messageOf(error.cause ?? error)}`);
    },
  );
  const { message } = (await response.json()) as { message: string };
  if (response.ok) return message;
  throw response.status === 400 ? new UserError(message) : new ProgramError(message);
}

/** Only the path is looked at, so these commands never reach a real cluster. */
function stateDirOfKubeconfig(): string {
  const folders = (process.env.KUBECONFIG ?? '').split(delimiter).map((file) => dirname(file));
  const stateDir = folders.find((folder) => basename(folder) === STATE_FOLDER);
  if (stateDir) return stateDir;
  throw new UserError(
    'This command needs a running sandbox. Paste the export lines that it printed, or name its folder with --dir.',
  );
}
