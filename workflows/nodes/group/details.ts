import type { GroupReview } from '../../../activities/nodes/group/review.js';
import { nameFromKey } from '../../../core/api/names.js';
import { plain } from '../../display.js';
import { WorkflowId } from '../../ids.js';
import { inLine, linkTo, paragraphs, formatLog, type RecentLog } from '../../details.js';

export function groupDetails(
  { summary, machineList }: GroupReview,
  { scalings, log = [] }: { scalings?: RecentLog; log?: RecentLog },
): string {
  const [headline = '', ...remarks] = summary.map(plain);
  const { shown, more } = machineList;
  const machines = shown.map(({ name, offering, phase, reason, boughtFor }) => {
    const record = nameFromKey(name);
    const link = linkTo(WorkflowId.vpsieNode(record), record.name);
    const origin = `Size ${offering}${boughtFor ? `, ${boughtFor}` : ''}`;
    return `- ${link} is **${phase}**: ${inLine(`${reason.replace(/\.$/, '')}. ${origin}.`)}`;
  });
  if (more > 0) machines.push(`- And ${more} more: see \`vpsie-autoscaler status\`.`);
  return paragraphs(
    `**${headline}**`,
    ...remarks,
    scalings && formatLog(scalings, 'Scaling'),
    machines.length > 0 && ['**Machines**', ...machines].join('\n'),
    formatLog(log),
  );
}
