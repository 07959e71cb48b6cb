// The queries that we ship, and the metrics and labels that each of them names.
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { projectPath } from '../../sandbox/manifests.js';

export const RULE_FILE = projectPath('deploy/monitoring/alerts.yaml');

const VARIABLES = { __rate_interval: '5m', namespace: '.*', nodegroup: '.*' };
const GROUPING = /\b(?:by|without|on|ignoring)\s*\(([^)]*)\)/g;
const KEYWORDS = ['and', 'or', 'unless', 'offset', 'bool', 'group_left'];

export function readAlerts() {
  return parse(readFileSync(RULE_FILE, 'utf8')).groups.flatMap(({ rules }) => rules);
}

/** `shows` are the labels that a legend or an annotation takes from the result. */
export function shippedQueries(): { title: string; expr: string; shows: string[] }[] {
  const dashboard = JSON.parse(
    readFileSync(projectPath('deploy/monitoring/dashboard.json'), 'utf8'),
  );
  const captures = (text, pattern) => [...text.matchAll(pattern)].map(([, first]) => first);
  const panels = dashboard.panels.flatMap((one) => (one.type === 'row' ? one.panels : one));
  const queries = [
    ...panels.flatMap(({ title, targets }) =>
      targets.map(({ expr, legendFormat }) => ({
        title: `${title}: ${legendFormat}`,
        expr,
        shows: captures(legendFormat, /{{(\w+)}}/g),
      })),
    ),
    ...dashboard.templating.list
      .filter(({ type }) => type === 'query')
      .map(({ name, query }) => {
        const [, expr, label] = /^label_values\((.*), (\w+)\)$/.exec(query);
        return { title: `Variable ${name}`, expr, shows: [label] };
      }),
    ...readAlerts().map(({ alert, expr, annotations }) => ({
      title: alert,
      expr,
      shows: captures(JSON.stringify(annotations), /\$labels\.(\w+)/g),
    })),
  ];
  const fillIn = (expr) => expr.replace(/\$(\w+)/g, (whole, name) => VARIABLES[name] ?? whole);
  return queries.map((query) => ({ ...query, expr: fillIn(query.expr) }));
}

/** Every word that is not a function or a keyword is a metric, whatever its prefix. */
export function selectorsOf(expr: string) {
  const bare = expr.replace(GROUPING, '(').replace(/\[[^\]]*\]/g, '');
  return [...bare.matchAll(/\b([a-z_]\w*)\b(?!\s*\()(?:{([^}]*)})?/gi)]
    .filter(([, name]) => !KEYWORDS.includes(name))
    .map(([selector, name, matchers = '']) => ({
      selector,
      name,
      labels: [...matchers.matchAll(/(\w+)\s*[=!]~?=?"/g)].map(([, label]) => label),
    }));
}

export function groupingLabelsOf(expr: string): string[] {
  return [...expr.matchAll(GROUPING)].flatMap(([, list]) => list.match(/\w+/g) ?? []);
}
