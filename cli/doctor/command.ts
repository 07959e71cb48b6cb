import { Command } from 'commander';
import type { FeatureModule } from '../../workers/feature.js';
import { flag, objectName } from '../../workers/flag-values.js';
import { addWorkerFlags, workerOptions } from '../../workers/options.js';
import { addExamples, namespaceFlag, outputFlag, type OutputFormat } from '../flags.js';
import { print } from '../print.js';
import { PALETTE, toTable } from './report.js';

interface DoctorFlags {
  namespace?: string;
  serviceAccount?: string;
  output: OutputFormat;
}

export function doctorCommand(features: FeatureModule[]): Command {
  const command = new Command('doctor')
    .summary('Check the installation, and say how to fix it')
    .description(
      'Check the kubeconfig, CRDs, RBAC, cloud credentials, cluster id and Temporal, and say how ' +
        "to fix each. Changes nothing. It takes the worker's flags: pass the ones that yours has.",
    )
    .addOption(namespaceFlag("The namespace of the worker's service account. Unset: kube-system"))
    .addOption(
      flag(
        '--service-account <name>',
        "Whose rights to check. Unset: vpsie-autoscaler's if you may ask about it, else your own",
        objectName,
      ),
    )
    .addOption(outputFlag());
  addExamples(command, [
    ['doctor', 'Check a default installation'],
    ['doctor -n autoscaler --temporal-address temporal:7233', 'Check one on your own Temporal'],
  ]);
  return addWorkerFlags(command).action(async (flags: DoctorFlags) => {
    const options = workerOptions(command);
    const { examine } = await import('./examine.js');
    const account = { namespace: flags.namespace, name: flags.serviceAccount };
    const checks = await examine(options, features, account);
    const healthy = checks.every(({ result }) => result !== 'failed');
    if (flags.output === 'json') print(JSON.stringify({ healthy, checks }, null, 2));
    else print(toTable(checks), PALETTE);
    if (!healthy) process.exitCode = 1;
  });
}
