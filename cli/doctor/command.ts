import { Command } from 'commander';
import type { Check } from '../../core/checks.js';
import { counted } from '../../core/text.js';
import { PROVIDERS } from '../../providers/registry.js';
import type { FeatureModule } from '../../workers/feature.js';
import { flag, objectName, providerFlag } from '../../workers/flag-values.js';
import { addWorkerFlags, workerOptions } from '../../workers/options.js';
import { addExamples, namespaceFlag, outputFlag, type OutputFormat } from '../flags.js';
import { print, type Palette } from '../print.js';
import { table } from '../table.js';
import { workerOf } from '../worker.js';

interface DoctorFlags {
  namespace?: string;
  serviceAccount?: string;
  output: OutputFormat;
}

const PALETTE: Palette = { ok: 'green', warning: 'yellow', failed: 'red' };

export function doctorCommand(features: FeatureModule[]): Command {
  const command = new Command('doctor')
    .summary('Check the installation, and say how to fix it')
    .description(
      'Check the kubeconfig, CRDs, RBAC, admission policies, cloud credentials, cluster id, Google permissions, the APIService and Temporal, ' +
        'and say how to fix each. Changes nothing. It takes the cloud flags of a worker that has run; pass any others that yours has.',
    )
    .addOption(namespaceFlag("The namespace of the worker's service account. Unset: kube-system"))
    .addOption(
      flag(
        '--service-account <name>',
        "Whose rights to check. Unset: vpsie-autoscaler's if you may ask about it, else your own",
        objectName,
      ),
    );
  for (const one of PROVIDERS.flatMap(({ flags }) => flags.doctor ?? [])) {
    command.addOption(providerFlag(one));
  }
  command.addOption(outputFlag());
  addExamples(command, [
    ['doctor', 'Check a default installation'],
    ['doctor -n autoscaler --temporal-address temporal:7233', 'Check one on your own Temporal'],
  ]);
  return addWorkerFlags(command).action(async (flags: DoctorFlags) => {
    const options = workerOptions(command);
    const { examine } = await import('./examine.js');
    const account = { namespace: flags.namespace, name: flags.serviceAccount };
    const checks = await examine(options, features, account, workerOf(command).status);
    const healthy = checks.every(({ result }) => result !== 'failed');
    if (flags.output === 'json') print(JSON.stringify({ healthy, checks }, null, 2));
    else print(toTable(checks), PALETTE);
    if (!healthy) process.exitCode = 1;
  });
}

function toTable(checks: Check[]): string {
  const count = (wanted: Check['result']): number =>
    checks.filter(({ result }) => result === wanted).length;
  const rows = checks.map((one) => ({ CHECK: one.check, RESULT: one.result, DETAIL: one.message }));
  const summary = `${counted(count('failed'), 'failure')}, ${counted(count('warning'), 'warning')}.`;
  return `${table('Checks:', rows)}\n\n${summary}`;
}
