import { describeRemoval, type RemovalSummary } from '../../../core/lifecycle/removal-summary.js';
import type { MachineView } from '../../../core/lifecycle/view.js';
import { nameFromKey } from '../../../core/api/names.js';
import { plain } from '../../display.js';
import { WorkflowId } from '../../ids.js';
import { clock, linkTo, paragraphs, formatLog, type RecentLog } from '../../details.js';

export function machineDetails(
  view: MachineView,
  diary: RecentLog,
  farewell?: RemovalSummary,
): string {
  const { offering, monthlyPrice, group, boughtFor, nodeName } = view;
  const price = monthlyPrice === undefined ? '' : ` at ${monthlyPrice.toFixed(2)} a month`;
  const home = linkTo(WorkflowId.nodeGroup(nameFromKey(group)), group);
  return paragraphs(
    farewell ? `**Gone.** ${plain(describeRemoval(farewell))}` : present(view),
    `Size ${plain(offering)}${price} in ${home}${boughtFor ? `, ${plain(boughtFor)}` : ''}.`,
    nodeName && !farewell && `Its node is ${plain(nodeName)}.`,
    formatLog(diary),
  );
}

function present({ phase, since, deadline, retirement, note }: MachineView): string {
  const isArriving = ['Pending', 'Provisioning', 'Provisioned', 'Joining'].includes(phase);
  const limit = isArriving && deadline ? `, and given until ${clock(deadline)}` : '';
  return paragraphs(
    `**${phase}** since ${clock(since)}${limit}.`,
    retirement && plain(`Leaving, as asked by ${retirement.requestedBy}: ${retirement.reason}`),
    note && plain(note),
  );
}
