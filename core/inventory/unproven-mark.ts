// A backup may drop a VPSieNode's status, so the doubt about a machine is noted on its Node too.
import { pick } from '../collections.js';
import { isUnproven } from '../fleet/machine.js';
import { disown, withNodeTemplate, type MarkedNode } from '../lifecycle/node-marks.js';
import { API_GROUP, Label } from '../api/names.js';
import type { Doubt, VpsieNode } from '../api/vpsie-node.js';
import type { Node } from '../scheduling/node.js';

/** Its value lists the other machines that may be ours. */
const UNPROVEN = `${API_GROUP}/unproven`;

/** Marks the Node while its record is unproven. With no record, the mark comes off. */
export function withUnprovenMark(node: MarkedNode, record?: VpsieNode): MarkedNode {
  const { [UNPROVEN]: mark, ...others } = node.metadata.annotations ?? {};
  const candidates = record?.status?.doubt?.candidates ?? [];
  const wanted = record && isUnproven(record) ? candidates.join(' ') : undefined;
  if (wanted === mark) return node;
  const annotations = wanted === undefined ? others : { ...others, [UNPROVEN]: wanted };
  return { ...node, metadata: { ...node.metadata, annotations } };
}

/** Someone else's Node loses what came from the group, but for the labels that describe the machine. */
export function givenBack(node: MarkedNode, recordKey: string): MarkedNode {
  const labels = pick(node.metadata.labels ?? {}, [Label.instanceType, Label.zone]);
  const bare = withNodeTemplate(node, { labels, taints: [] });
  return disown(withUnprovenMark(bare), recordKey);
}

export function doubtMarkedOn({ annotations }: Node): Doubt | undefined {
  const mark = annotations[UNPROVEN];
  if (mark === undefined) return undefined;
  return { reason: 'EvidenceLost', candidates: mark.split(' ').filter(Boolean) };
}
