import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { projectPath } from '../manifests.js';
import type { Sandbox } from '../sandbox.js';
import { metricCommands } from './metrics.js';

const WORKFLOW = '--workflow-id nodegroup/default/demo';

/** Addresses, and commands that work when pasted into another terminal. */
export async function tour(
  sandbox: Sandbox,
  { toApply, metrics }: { toApply: string[]; metrics?: boolean },
): Promise<string> {
  const bin = await linkPrograms(sandbox);
  const commands = [
    `export PATH=${quote(bin)}:"$PATH"`,
    `export KUBECONFIG=${quote(sandbox.kubeconfig)}`,
    `export TEMPORAL_ADDRESS=${sandbox.temporalAddress}`,
    ...toApply.map((file) => `kubectl apply -f ${quote(projectPath('examples', file))}`),
    ...(metrics ? metricCommands(sandbox) : ['kubectl scale deployment web --replicas 20']),
    'vpsie-autoscaler status',
    'vpsie-autoscaler history',
    'kubectl get nodegroups,vpsienodes,nodes',
    `temporal workflow query ${WORKFLOW} --name status`,
    `temporal workflow signal ${WORKFLOW} --name pause`,
    `temporal workflow signal ${WORKFLOW} --name resume`,
    `temporal workflow signal ${WORKFLOW} --name resize --input 5`,
    `temporal workflow signal ${WORKFLOW} --name resize --input '"auto"'`,
  ];
  return [
    `Temporal UI  ${sandbox.temporalUi}`,
    `Metrics      ${sandbox.metricsUrl}`,
    `The bill     ${sandbox.machinesUrl}`,
    `Logs         ${sandbox.logDir}`,
    '',
    'To try in another terminal:',
    ...commands.map((command) => `  ${command}`),
    '',
    'To break it, with a stock-out, a dead node or an outage, follow docs/tour.md or run:',
    '  vpsie-autoscaler sandbox --help',
  ].join('\n');
}

/** One short entry for PATH, wherever the programs came from. */
async function linkPrograms({ stateDir, programs }: Sandbox): Promise<string> {
  const bin = join(stateDir, 'bin');
  await mkdir(bin);
  for (const [name, path] of Object.entries(programs)) await symlink(path, join(bin, name));
  const main = [process.execPath, projectPath('dist/cli/main.js')].map(quote).join(' ');
  await writeFile(join(bin, 'vpsie-autoscaler'), `#!/bin/sh\nexec ${main} "$@"\n`, { mode: 0o755 });
  return bin;
}

export function quote(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
