// Turns a VPSieNode that we did not make into one of ours, so that it carries on from where it
// stands. Nothing here decides to buy or delete: where in doubt, the machine stays.
import { compareText } from '../collections.js';
import { revisionOf, sizeBounds, type Group } from '../fleet/group.js';
import { countsTowardSize, groupKeyOf, phaseOf, toMachine } from '../fleet/machine.js';
import { fingerprints } from '../inventory/fingerprints.js';
import { impliedRetirement } from '../lifecycle/retirement.js';
import { enterPhase, fail, note } from '../lifecycle/transitions.js';
import { findCondition } from '../api/conditions.js';
import { keyOf, Label } from '../api/names.js';
import type { VpsieNode, VpsieNodeSpec, VpsieNodeStatus } from '../api/vpsie-node.js';
import type { Node } from '../scheduling/node.js';
import { MINUTE, toTimestamp } from '../time.js';
import { sizeOfWorker } from './adopted-size.js';
import { withClaimTo } from './authority.js';
import { ADOPTED_FROM_GO, awaitsAdoption, wasRequested } from './go-records.js';

export interface Scene {
  groups: Group[];
  /** Every VPSieNode, as stored. */
  records: VpsieNode[];
  nodes: Node[];
  now: number;
}

/** The Go autoscaler's own limit on how late a Node may be and still answer a request. */
const CLAIM_WINDOW = 30 * MINUTE;

/** The records as they will be once adopted, for a preview that may write nothing. */
export function asAdopted(scene: Scene, records = scene.records): VpsieNode[] {
  return records.flatMap((record) =>
    awaitsAdoption(record) ? (adopt(record, scene) ?? []) : record,
  );
}

/** Undefined for a record that never bought anything and is not needed: it is withdrawn. */
export function adopt(record: VpsieNode, scene: Scene): VpsieNode | undefined {
  const group = scene.groups.find(({ key }) => key === groupKeyOf(record));
  const name = workerNameOf(record, scene.nodes);
  if (isUnsent(record, scene.nodes)) return carryOnPurchase(record, group, scene);

  const rival = name === undefined ? undefined : betterClaim(record, name, scene);
  const node = rival ? undefined : scene.nodes.find((one) => one.name === name);
  const status = rival
    ? givenUp(record, `${name} belongs to ${keyOf(rival.metadata)}.`, scene.now)
    : name === undefined
      ? withoutMachine(record, scene)
      : withMachine(record, name, node, scene.now);
  const spec = record.spec.grant ? record.spec : adoptedSpec(record.spec, group, node);
  return {
    ...record,
    spec: rival ? { ...spec, ...NO_MACHINE } : spec,
    status: { ...status, adoptedAt: toTimestamp(scene.now) },
  };
}

const NO_MACHINE = { nodeName: undefined, ipAddress: undefined, vpsieNodeIdentifier: undefined };

/** The Go autoscaler did not buy by `instanceType`, so it is replaced with the machine's real size. */
export function adoptedSpec(
  spec: VpsieNodeSpec,
  group: Group | undefined,
  node: Node | undefined,
  reason = ADOPTED_FROM_GO,
): VpsieNodeSpec {
  const { id = spec.instanceType, ...size } = sizeOfWorker(group, node);
  const adoptedUnder = group ? revisionOf(group.spec) : '';
  return { ...spec, instanceType: id, grant: { plan: 'adopted', reason, ...size, adoptedUnder } };
}

/** A name is trusted before an IP address, which a later machine may have been given. */
export function workerNameOf(record: VpsieNode, nodes: Node[]): string | undefined {
  const { metadata, spec, status } = record;
  // What we have written outweighs the spec, and a record that has failed with no machine names none.
  if (status?.claim ?? status?.failure) return status.hostname?.toLowerCase();
  const names = [status?.nodeName, spec.nodeName, status?.hostname].flatMap(
    (name) => name?.toLowerCase() || [],
  );
  const isRegistered = (name: string): boolean => nodes.some((node) => node.name === name);
  // An adopted record with no name has no machine, though another record's Node may still carry its label.
  if (names.length > 0 || !awaitsAdoption(record)) {
    return (names.length > 1 ? names.find(isRegistered) : undefined) ?? names[0];
  }
  return nodes.find(
    ({ labels, internalIp }) =>
      labels[Label.vpsieNode] === metadata.name || (internalIp && internalIp === spec.ipAddress),
  )?.name;
}

function isUnsent(record: VpsieNode, nodes: Node[]): boolean {
  return phaseOf(record) === 'Pending' && !wasRequested(record) && !workerNameOf(record, nodes);
}

/** A purchase that was never sent goes on only if minNodes needs it. Pending pods are planned afresh. */
function carryOnPurchase(
  record: VpsieNode,
  group: Group | undefined,
  scene: Scene,
): VpsieNode | undefined {
  if (!group || group.halted || record.metadata.deletionTimestamp) return undefined;
  const members = scene.records.filter((other) => groupKeyOf(other) === group.key);
  const unsent = members.filter((other) => awaitsAdoption(other) && isUnsent(other, scene.nodes));
  const others = members.filter((other) => !unsent.includes(other));
  const ahead = [
    ...asAdopted(scene, others).map(toMachine).filter(countsTowardSize),
    ...unsent.filter(({ metadata }) => metadata.name < record.metadata.name),
  ];
  const { min } = sizeBounds(group.spec);
  const { id, ...size } = sizeOfWorker(group, undefined);
  if (ahead.length >= min || id === undefined) return undefined;
  const grant = { plan: 'adopted', reason: `to reach minNodes ${min}`, ...size };
  return { ...record, spec: { ...record.spec, instanceType: id, grant } };
}

/** The Go autoscaler could give one Node to two records. Deleting either would take it from both. */
function betterClaim(record: VpsieNode, name: string, scene: Scene): VpsieNode | undefined {
  const rank = ({ metadata }: VpsieNode): string =>
    [Number(!!metadata.deletionTimestamp), metadata.creationTimestamp, keyOf(metadata)].join();
  return scene.records.find(
    (other) =>
      keyOf(other.metadata) !== keyOf(record.metadata) &&
      !other.status?.deletedAt &&
      workerNameOf(other, scene.nodes) === name &&
      (!awaitsAdoption(other) || compareText(rank(other), rank(record)) < 0),
  );
}

function withMachine(
  record: VpsieNode,
  name: string,
  node: Node | undefined,
  now: number,
): VpsieNodeStatus {
  const createdAt = record.status?.createdAt ?? (node && toTimestamp(node.createdAt));
  const claimed = { ...record, status: { ...withClaimTo(record, name, node), createdAt } };
  if (record.status?.deletedAt) return enterPhase(claimed, 'Deleting', now);
  if (isBeingDeleted(record)) {
    // The Go autoscaler went on past a failed drain, so a Node that is still there is drained again.
    const leaving = enterPhase(claimed, node ? 'Terminating' : 'Deleting', now);
    return { ...leaving, retirement: impliedRetirement(record, now) };
  }
  const sound = { type: 'Error', holds: false, reason: 'Adopted' };
  const status = { ...note(claimed, [sound], now), lastError: undefined, terminatingAt: undefined };
  // With no phase it comes from `adopt` or a backup. It has joined, so no deadline may delete it.
  const isServing = (record.status?.phase ?? 'Ready') === 'Ready';
  if (isServing) return enterPhase({ ...record, status }, 'Ready', now);
  // Even one that had failed gets the whole of --join-timeout before we give up on it.
  return enterPhase(
    { ...record, status: { ...status, provisionedAt: undefined } },
    'Provisioned',
    now,
  );
}

function withoutMachine(record: VpsieNode, scene: Scene): VpsieNodeStatus {
  const { now } = scene;
  if (isBeingDeleted(record)) return enterPhase(record, 'Deleting', now);
  if (phaseOf(record) === 'Failed') {
    return givenUp(record, record.status?.lastError ?? 'It failed before it was adopted.', now);
  }
  const request = {
    sentAt: toTimestamp(now),
    // Without the annotation, the Go autoscaler may have stopped on either side of the call.
    outcome: wasRequested(record) ? ('Accepted' as const) : ('Unclear' as const),
    workersBefore: fingerprints(notItsWorker(record, scene)),
  };
  return { ...enterPhase(record, 'Provisioning', now), request };
}

/** Nobody noted which workers were there before the request, so the Nodes' ages must tell. */
function notItsWorker({ metadata, status }: VpsieNode, { nodes, records }: Scene): string[] {
  const times = [metadata.creationTimestamp, status?.createdAt ?? metadata.creationTimestamp];
  const askedAt = Math.min(...times.map((time) => Date.parse(time)));
  const untimely = nodes.filter(
    ({ createdAt }) => createdAt < askedAt || createdAt > askedAt + CLAIM_WINDOW,
  );
  return [
    ...untimely.map(({ name }) => name),
    ...records.flatMap((other) => workerNameOf(other, nodes) ?? []),
  ];
}

/** Fails the record with no machine. One that it leaked is reported as unmanaged, and can be adopted. */
function givenUp(record: VpsieNode, message: string, now: number): VpsieNodeStatus {
  const error = findCondition(record.status?.conditions, 'Error');
  const code = (error?.status === 'True' && error.reason) || 'Failed';
  const unclaimed = { hostname: undefined, nodeName: undefined, nodeUID: undefined };
  return { ...fail(record, { code, message }, now), ...unclaimed };
}

/** Without a deletionTimestamp nobody has asked for it, whatever the phase says. */
function isBeingDeleted(record: VpsieNode): boolean {
  const late = ['Terminating', 'Deleting', 'Failed'].includes(phaseOf(record));
  return late && record.metadata.deletionTimestamp !== undefined;
}
