// The flags that commands share, spelt as kubectl spells them.
import { Command, Option } from 'commander';
import type { ObjectName } from '../core/api/names.js';
import { flag, namespaceName, objectName } from '../workers/flag-values.js';

export type OutputFormat = 'table' | 'json';

export interface KubectlFlags {
  kubeconfig?: string;
  context?: string;
  namespace?: string;
  /** Where the stop switch is. */
  vpsieSecretNamespace: string;
}

export type GroupName = Partial<ObjectName> & { name: string };

export function outputFlag(): Option {
  return new Option('-o, --output <format>', 'json is for scripts')
    .choices(['table', 'json'])
    .default('table');
}

export function namespaceFlag(help = "The NodeGroup's namespace. Unset: the context's"): Option {
  return flag('-n, --namespace <name>', help, namespaceName);
}

export function stopSwitchFlag(): Option {
  const help = 'Where the worker keeps the stop switch and its status, if no NodeGroup says so';
  return flag('--vpsie-secret-namespace <name>', help, namespaceName, 'kube-system');
}

/** `web`, kubectl's `nodegroup/web`, or `shop/web` as our own output has it. */
export function groupName(text: string): GroupName {
  const bare = text.replace(/^(nodegroups?|ngs?)(\.autoscaler\.vpsie\.com)?\//, '');
  const slash = bare.indexOf('/');
  if (slash < 0) return { name: objectName(bare) };
  return {
    namespace: namespaceName(bare.slice(0, slash)),
    name: objectName(bare.slice(slash + 1)),
  };
}

/** Each example is the arguments after the program's name, and a description of them. */
export function addExamples(command: Command, examples: [string, string][]): Command {
  const lines = examples.map(([words, effect]) => `  # ${effect}\n  vpsie-autoscaler ${words}`);
  return command.addHelpText('after', `\nExamples:\n${lines.join('\n\n')}`);
}
