// Which of the worker's flags a command takes over from it, and how.
import { Command, type Option } from 'commander';
import { PROVIDERS } from '../providers/registry.js';
import { providerFlag } from './flag-values.js';
import { addClusterFlags, leaseFlags } from './shared-flags.js';

type Flags = Record<string, unknown>;

/** These say how one process reaches the cluster, which differs from a pod to a laptop. */
const OWN_FLAGS = ['kubeconfig', 'context'];
const FEATURE_FLAGS = ['leaderElection', 'patchPods', 'gkeNodePools', 'watermark'];
const LOOPBACK_URL = /^https?:\/\/(127\.0\.0\.1|localhost|\[::1\])(:\d+)?(\/|$)/;

const nameOf = (option: Option): string => option.attributeName();

function inheritable(command: Command): string[] {
  const shared = [...addClusterFlags(new Command()).options, ...leaseFlags()].map(nameOf);
  return command.options
    .map(nameOf)
    .filter((name) => [...shared, ...FEATURE_FLAGS].includes(name) && !OWN_FLAGS.includes(name));
}

export function takesWorkerFlags(command: Command): boolean {
  return command.options.map(nameOf).includes('kubeconfig') && inheritable(command).length > 0;
}

/** Those that the worker was given. None of them holds a secret. */
export function sharedFlagsOf(command: Command): Flags {
  const given = inheritable(command).filter((name) => isGiven(command, name));
  return Object.fromEntries(given.map((name) => [name, command.getOptionValue(name)]));
}

/** Gives the command the worker's value of each flag that the user has not set. */
export function inheritFlags(command: Command, ofWorker: Flags): void {
  const leftOut = PROVIDERS.flatMap(({ flags }) => {
    const all = flags.shared.map((one) => ({ ...one, name: nameOf(providerFlag(one)) }));
    const cannotShare = all.some(({ name, type, isPodIdentity }) => {
      if (isPodIdentity) return Boolean(ofWorker[name] || command.getOptionValue(name));
      // A ConfigMap must not be able to send the user's credentials to another host.
      const url = type === 'apiUrl' && !isGiven(command, name) && ofWorker[name];
      return Boolean(url) && !LOOPBACK_URL.test(url as string);
    });
    return cannotShare ? all.map(({ name }) => name) : [];
  });
  for (const name of inheritable(command)) {
    if (ofWorker[name] === undefined || leftOut.includes(name) || isGiven(command, name)) continue;
    command.setOptionValueWithSource(name, ofWorker[name], 'config');
  }
}

export function isGiven(command: Command, name: string): boolean {
  return ['cli', 'env'].includes(command.getOptionValueSource(name) ?? '');
}
