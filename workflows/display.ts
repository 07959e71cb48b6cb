// What the Temporal UI shows of a workflow without anyone opening JSON.
import { upsertMemo, upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';

export { escapeMarkdown as plain } from '../core/text.js';

type Facets = Partial<Record<'NodeGroup' | 'Phase' | 'NodeName' | 'Offering', string>>;

/**
 * Publishes the facets that have changed. The worker starts a workflow with the NodeGroup search
 * attribute only where the server has ours registered; without it, the memo alone carries them.
 */
export function showFacets(facets: Facets): void {
  const { memo, typedSearchAttributes } = workflowInfo();
  const memoKey = (name: string): string => name.charAt(0).toLowerCase() + name.slice(1);
  const changed = Object.entries(facets).filter(
    ([name, value]) => value !== undefined && memo?.[memoKey(name)] !== value,
  );
  if (changed.length === 0) return;
  upsertMemo(Object.fromEntries(changed.map(([name, value]) => [memoKey(name), value])));
  if (typedSearchAttributes.get({ name: 'NodeGroup', type: 'KEYWORD' }) === undefined) return;
  upsertSearchAttributes(
    changed.map(([name, value]) => ({ key: { name, type: 'KEYWORD' as const }, value })),
  );
}
