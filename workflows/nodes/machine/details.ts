import { describeRemoval, type RemovalSummary } from '../../../core/lifecycle/removal-summary.js';
import type { MachineView } from '../../../core/lifecycle/view.js';
import { nameFromKey } from '../../../core/api/names.js';
import { plain } from '../../display.js';
import { WorkflowId } from '../../ids.js';
import { clock, linkTo, paragraphs, formatLog, type RecentLog } from '../../details.js';

export function machineDetails(
  view: MachineView,
  log: RecentLog,
  removal?: RemovalSummary,
): string {
  const { offering, monthlyPrice, group, boughtFor, nodeName } = view;
  const price = monthlyPrice === undefined ? '' : ` at ${monthlyPrice.toFixed(2)} a month`;
  const groupLink = linkTo(WorkflowId.nodeGroup(nameFromKey(group)), group);
  return paragraphs(
    removal ? `**Gone.** ${plain(describeRemoval(removal))}` : describePhase(view),
    `Size ${plain(offering)}${price} in ${groupLink}${boughtFor ? `, ${plain(boughtFor)}` : ''}.`,
    nodeName && !removal && `Its node is ${plain(nodeName)}.`,
    formatLog(log),
  );
}

function describePhase({ phase, since, deadline, retirement, note }: MachineView): string {
  const isStarting = ['Pending', 'Provisioning', 'Provisioned', 'Joining'].includes(phase);
  const limit = isStarting && deadline ? `, and given until ${clock(deadline)}` : '';
  return paragraphs(
    `**${phase}** since ${clock(since)}${limit}.`,
    retirement && plain(`Leaving, as asked by ${retirement.requestedBy}: ${retirement.reason}`),
    note && plain(note),
  );
}
