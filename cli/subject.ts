// What `explain` and `history` are asked about, spelt as kubectl spells it.
import { UserError } from '../core/errors.js';
import type { Subject } from '../core/history/selection.js';

type Kind = Pick<Subject, 'kind' | 'workloadKind'>;

const workload = (workloadKind: string): Kind => ({ kind: 'Workload', workloadKind });

const KINDS: [RegExp, Kind][] = [
  [/^(nodegroups?|ngs?)(\.autoscaler\.vpsie\.com)?$/, { kind: 'NodeGroup' }],
  [/^(nodes?|no|vpsienodes?(\.autoscaler\.vpsie\.com)?)$/, { kind: 'Node' }],
  [/^(pods?|po)$/, { kind: 'Pod' }],
  [/^(deployments?|deploy)(\.apps)?$/, workload('Deployment')],
  [/^(statefulsets?|sts)(\.apps)?$/, workload('StatefulSet')],
  [/^jobs?(\.batch)?$/, workload('Job')],
  [/^(cronjobs?|cj)(\.batch)?$/, workload('CronJob')],
  [/^rollouts?(\.argoproj\.io)?$/, workload('Rollout')],
];

const NAME = /^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/;

export const SUBJECT_FORMS =
  'pod/[NAMESPACE/]NAME, node/NAME, nodegroup/[NAMESPACE/]NAME or deployment/[NAMESPACE/]NAME';

/**
 * Takes `kind/name` and `kind name`. With no kind, it is a group, as in the other commands.
 *
 * @param verb Follows "Cannot" in the error.
 */
export function parseSubject(words: string[], flagged: string | undefined, verb: string): Subject {
  const parts = words.join('/').split('/');
  const [, kind] = KINDS.find(([form]) => form.test(parts[0]!.toLowerCase())) ?? [];
  const hasKind = kind !== undefined && parts.length > 1;
  const names = hasKind ? parts.slice(1) : parts;
  const [name = '', given] = names.toReversed();
  const subject: Subject = { kind: 'NodeGroup', ...(hasKind && kind), name };
  const namespace = given ?? flagged;
  const isValid =
    names.length <= 2 && names.every((one) => NAME.test(one)) && (hasKind || words.length === 1);
  if (!isValid) throw new UserError(`Cannot ${verb} "${words.join(' ')}": give ${SUBJECT_FORMS}.`);
  if (given && flagged && given !== flagged) {
    throw new UserError(`${given}/${name} and -n ${flagged} name different namespaces.`);
  }
  return { ...subject, namespace };
}

export function describeSubject({ kind, workloadKind, namespace, name }: Subject): string {
  return `${workloadKind ?? kind} ${namespace && kind !== 'Node' ? `${namespace}/` : ''}${name}`;
}
