// What a person is asked about a machine that may or may not be ours, and how they answer.
import { moduleFor } from '../../providers/registry.js';
import { isUnmatched, isUnproven } from '../fleet/machine.js';
import { Annotation, keyOf } from '../api/names.js';
import type { Doubt, VpsieNode } from '../api/vpsie-node.js';
import { doubtOf, NOT_OURS, OURS } from './answers.js';

export interface Question {
  /** `namespace/name` of the VPSieNode. */
  machine: string;
  code: string;
  question: string;
  /** The machines that may be the one that it bought, the one that it holds first. */
  candidates: string[];
  answers: { meaning: string; command: string }[];
}

const WHY: Record<Doubt['reason'], string> = {
  OtherMachines: 'Someone else added a machine at about the same time',
  UnlistedMachines: 'The provider counts more machines of this size than it lists',
  RequestUnconfirmed: 'The provider accepted our request, and nothing ties this machine to it',
  TooEarly: 'Nothing ties it to our request yet, though a later listing may',
  UpgradeRunning: 'It came with an upgrade, whose end may settle this',
  UpgradeUnclear: "It came during an upgrade, and may be someone else's or stand in for theirs",
  EvidenceLost: 'The evidence for it is lost',
  Disputed: 'A person has disputed the machine that was taken for it',
};

const UNANSWERED =
  'Our request got no clear answer, so it is ours only if nobody else added one then';

export function questionOf(record: VpsieNode): Question | undefined {
  const { metadata, status = {} } = record;
  const { hostname, request, deletedAt } = status;
  const answer = (value: string, meaning: string): Question['answers'][number] => ({
    meaning,
    command:
      `kubectl annotate vpsienode -n ${metadata.namespace} ${metadata.name} ` +
      `${Annotation.confirmed}=${value} --overwrite`,
  });
  const machine = keyOf(metadata);
  if (isUnmatched(record)) {
    return {
      machine,
      code: 'Unmatched',
      question: `Did the request of ${request?.sentAt} make a machine? It counts against the caps, and its size is not bought, until the provider shows that it did not.`,
      candidates: status.doubt?.candidates ?? [],
      answers: [answer(NOT_OURS, 'It made none that is still billed')],
    };
  }
  const doubt = doubtOf(record);
  if (!doubt || !hostname || deletedAt || !isUnproven(record)) return undefined;
  const asked = request ? ` at ${request.sentAt}` : '';
  const others =
    doubt.candidates.length > 0 ? ` It could be ${doubt.candidates.join(' or ')}.` : '';
  const { boughtMachine, doubts } = moduleFor(record.spec).words;
  const wasUnanswered = doubt.reason === 'RequestUnconfirmed' && request?.outcome !== 'Accepted';
  const why = wasUnanswered ? UNANSWERED : (doubts[doubt.reason] ?? WHY[doubt.reason]);
  return {
    machine,
    code: doubt.reason,
    question: `Is ${hostname} ${boughtMachine} that the autoscaler bought${asked}? ${why}.${others}`,
    candidates: [hostname, ...doubt.candidates],
    answers: [
      answer(OURS, `${hostname} is the autoscaler's, and may be deleted`),
      ...doubt.candidates.map((other) =>
        answer(other, `${other} is the autoscaler's; keep ${hostname}`),
      ),
      answer(NOT_OURS, `${hostname} is someone else's; keep it`),
    ],
  };
}

/** For an Event or a condition, which has room for one command. */
export function unprovenMessage(record: VpsieNode): string {
  const { question, answers: [yes] = [] } = questionOf(record) ?? {};
  return `${question} It is kept until that is settled; vpsie-autoscaler status gives every answer. To keep it, answer false. If it may be deleted: ${yes?.command}`;
}
