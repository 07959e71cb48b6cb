import type { Command } from 'commander';
import { unlessStatus, type KubeClient } from '../../adapters/kubernetes/client.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { TemporalUnreachable } from '../../adapters/temporal/client.js';
import { checkClaim, isClaimed } from '../../adapters/temporal/namespace.js';
import { Annotation, keyOf } from '../../core/api/names.js';
import type { KubeObject } from '../../core/api/object.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import { minBy } from '../../core/collections.js';
import { UserError } from '../../core/errors.js';
import { withKeptMachines, type MachineLog, type Span } from '../../core/history/events.js';
import { gapsIn, type Gap } from '../../core/history/gaps.js';
import { isNamed, selectEvents, type Subject } from '../../core/history/selection.js';
import { viewOf } from '../../core/lifecycle/view.js';
import { counted } from '../../core/text.js';
import { fromTimestamp } from '../../core/time.js';
import { FIRST_START_NAME } from '../../workers/nodes/migration.js';
import { withCluster } from '../cluster.js';
import type { KubectlFlags, OutputFormat } from '../flags.js';
import { print, printNote } from '../print.js';
import { describeSubject } from '../subject.js';
import { workerOf } from '../worker.js';
import { PALETTE, toJson, toText, type Report } from './output.js';
import { readHistories, type Histories } from './read.js';
import { withTemporal } from './temporal.js';

interface Question {
  subject?: Subject;
  span: Span;
  output: OutputFormat;
}

interface ClusterFacts {
  uid?: string;
  records: VpsieNode[];
  /** The VPSieNodes that are gone, and whose Nodes were kept. */
  keptFrom?: Set<string>;
  installedAt?: number;
}

export async function showHistory(command: Command, question: Question): Promise<void> {
  const { subject, output } = question;
  const report = await readReport(command, question);
  const { events, gaps, uncertain } = report;
  print(output === 'json' ? toJson(report) : toText(report), PALETTE);
  if (uncertain > 0) {
    printNote(
      `${counted(uncertain, 'other event')} may be about it too, since only some of their pods are on record.`,
    );
  }
  const { groups } = workerOf(command);
  const isKnown = groups.some(({ metadata }) => subject && isNamed(keyOf(metadata), subject));
  if (subject?.kind === 'NodeGroup' && events.length === 0 && groups.length > 0 && !isKnown) {
    printNote(`There is no ${describeSubject(subject)} now.`);
  }
  if (gaps.some(({ code }) => code === 'Unavailable')) process.exitCode = 1;
}

async function readReport(command: Command, question: Question): Promise<Report> {
  const { subject } = question;
  const facts = await readCluster(command);
  const histories = await withTemporal(command, async (client) => {
    if (facts.uid && (await isClaimed(client))) await checkClaim(client, facts.uid);
    return readHistories(client, question.span, subject);
  }).catch((error: unknown) => {
    if (error instanceof TemporalUnreachable) return error;
    throw error;
  });
  const now = Date.now();
  const logs = withRecords(histories instanceof Error ? [] : histories.logs, facts.records, now);
  const selected = selectEvents(
    withKeptMachines(logs, facts.keptFrom ?? new Set()),
    question.span,
    subject,
  );
  const span = { ...question.span, until: Math.min(question.span.until, now) };

  // No gap before a machine's purchase can hide anything about it.
  const [first] = subject?.kind === 'Node' ? selected.events : [];
  const isWhole = first && !['Failed', 'Removing', 'Kept', 'Removed'].includes(first.type);
  const relevant = isWhole ? { ...span, since: first.at } : span;
  const gaps =
    histories instanceof Error
      ? [unavailable(relevant, histories)]
      : gapsOf(relevant, histories, { ...facts, command, now });
  return { ...selected, subject, span, gaps };
}

function unavailable({ since: from, until }: Span, { message }: Error): Gap {
  const reason = `Only the machines that still have a VPSieNode are shown, since Temporal cannot be read. ${message}`;
  return { code: 'Unavailable', from, until, reason };
}

function gapsOf(
  span: Span,
  { coverage }: Histories,
  { records, installedAt, command, now }: ClusterFacts & { command: Command; now: number },
): Gap[] {
  const standbyTerms = workerOf(command).status?.standbyTerms ?? [];
  const sent = records.flatMap(({ status }) => fromTimestamp(status?.request?.sentAt) ?? []);
  const oldestMachineAt = minBy(sent, (time) => time);
  return gapsIn(span, { ...coverage, installedAt, standbyTerms }, { now, oldestMachineAt });
}

/** A VPSieNode tells of its own purchase even where its history is lost, or not listed yet. */
function withRecords(logs: MachineLog[], records: VpsieNode[], now: number): MachineLog[] {
  const open = new Map(logs.filter(({ endedAt }) => !endedAt).map((log) => [log.key, log]));
  // The records were read first, so a history may already have seen the end of one.
  const lastEnds = new Map(logs.map(({ key, endedAt = 0 }) => [key, endedAt]));
  const added = records.flatMap((record): MachineLog[] => {
    const key = keyOf(record.metadata);
    const view = { ...viewOf(record), workloads: record.spec.grant?.workloads };
    const log = open.get(key);
    if (!log) {
      const hasEnded = (lastEnds.get(key) ?? 0) > Date.parse(record.metadata.creationTimestamp);
      return hasEnded ? [] : [{ key, sightings: [{ at: now, view }] }];
    }
    // Only what never changes is taken, since the history is the later of the two.
    const { createdAt, adoptedAt, zone } = view;
    const last = log.sightings.at(-1)!;
    last.view = { ...last.view, createdAt, adoptedAt, zone };
    return [];
  });
  return [...logs, ...added];
}

/** With --temporal-address, the histories are enough for someone who has no kubeconfig. */
async function readCluster(command: Command): Promise<ClusterFacts> {
  const flags = command.opts<KubectlFlags & { temporalAddress?: string }>();
  const read = async (kube: KubeClient): Promise<ClusterFacts> => {
    const firstStart = { namespace: flags.vpsieSecretNamespace, name: FIRST_START_NAME };
    const [system, mark, records, nodes] = await Promise.all([
      unlessStatus(kube.get<KubeObject>(Resource.namespaces, { name: 'kube-system' }), 403),
      unlessStatus(kube.get<KubeObject>(Resource.configMaps, firstStart), 403),
      unlessStatus(kube.list<VpsieNode>(Resource.vpsieNodes), 403, 404),
      unlessStatus(kube.list<KubeObject>(Resource.nodes), 403),
    ]);
    const keptFrom = new Set(
      nodes?.flatMap(({ metadata }) => metadata.annotations?.[Annotation.retained] ?? []),
    );
    const installedAt = fromTimestamp(mark?.metadata.creationTimestamp);
    return { uid: system?.metadata.uid, installedAt, records: records ?? [], keptFrom };
  };
  const connection = { readOnly: true, crds: [] };
  return withCluster(flags, connection, ({ kube }) => read(kube)).catch((error: unknown) => {
    if (!flags.temporalAddress || flags.kubeconfig || !(error instanceof UserError)) throw error;
    return { records: [] };
  });
}
