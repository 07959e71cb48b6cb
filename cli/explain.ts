import { Command } from 'commander';
import { UserError } from '../core/errors.js';
import { addTemporalFlags, clusterOptions, temporalOptions } from '../workers/options.js';
import { print } from './print.js';
import { addWorldFlags, isOffline, readWorld } from './world-source.js';

const POD = /^(?:pods?|po)\/([^/]+\/[^/]+)$/;
const NODE = /^(?:nodes?|no)\/([^/]+)$/;

export function explainCommand(): Command {
  const command = new Command('explain')
    .summary('Say why a pod waits, or why a node stays or went')
    .description('Say why a pod waits, or why a node stays or went. Changes nothing.')
    .argument('<subject>', 'pod/NAMESPACE/NAME or node/NAME');
  return addTemporalFlags(addWorldFlags(command)).action(async (subject: string) => {
    const [pod, node] = [POD, NODE].map((form) => form.exec(subject)?.[1]);
    if (pod) print(await aboutPod(pod, command));
    else if (node) print(await aboutNode(node, command));
    else throw new UserError(`Cannot explain "${subject}": give pod/NAMESPACE/NAME or node/NAME.`);
  });
}

async function aboutPod(key: string, command: Command): Promise<string> {
  const { explainPod } = await import('./explanations.js');
  const explanation = explainPod(key, await readWorld(command));
  if (explanation) return explanation;
  throw new UserError(`There is no pod ${key}, or it has finished.`);
}

async function aboutNode(name: string, command: Command): Promise<string> {
  const temporal = temporalOptions(command);
  const { explainNode } = await import('./explanations.js');
  // Files do not say how long a node has been idle.
  const ignoreWaits = isOffline(command);
  const explanation = explainNode(name, await readWorld(command), { ignoreWaits });
  if (explanation) return explanation;
  if (isOffline(command)) throw new UserError(`There is no node ${name} in the input.`);
  const { explainRemoval } = await import('./removed-node.js');
  return explainRemoval(name, clusterOptions(command), temporal);
}
