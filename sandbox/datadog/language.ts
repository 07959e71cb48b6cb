// As much of Datadog's query language as the simulator speaks: `sum:name{scope} by {tag}.rollup(30)`.

export type Tags = Record<string, string>;

export interface ParsedQuery {
  aggregate(values: number[]): number;
  metric: string;
  scope: string;
  matches(tags: Tags): boolean;
  groupBy?: string;
  rollupSeconds: number;
}

const QUERY =
  /^(avg|sum|max|min):([a-zA-Z][\w.]*)\{([^{}]+)\}(?: by \{([\w./-]+)\})?(?:\.rollup\((?:\w+, ?)?(\d+)\))?$/;
const TAG = /^(NOT |!)?([\w./-]+):([\w./:-]+|\*)$/;

const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);
const AGGREGATORS: Record<string, ParsedQuery['aggregate']> = {
  sum,
  avg: (values) => sum(values) / values.length,
  max: (values) => Math.max(...values),
  min: (values) => Math.min(...values),
};

/** Splits at the commas outside brackets. Throws a SyntaxError if any one query is malformed. */
export function parseQueries(batch: string): ParsedQuery[] {
  return (batch.match(/(?:\{[^{}]*\}|\([^()]*\)|[^,])+/g) ?? ['']).map((query) => {
    const [, aggregator = '', metric = '', scope = '', groupBy, rollup] = QUERY.exec(query) ?? [];
    const aggregate = AGGREGATORS[aggregator];
    if (!aggregate) throw new SyntaxError(`unable to parse ${query}`);
    const rollupSeconds = Number(rollup) || 20;
    return { aggregate, metric, scope, matches: parseScope(scope), groupBy, rollupSeconds };
  });
}

function parseScope(scope: string): (tags: Tags) => boolean {
  if (scope === '*') return () => true;
  const functional = /\b(AND|OR|NOT) /.test(scope);
  if (functional && /[,!]/.test(scope)) throw new SyntaxError(`mixed syntax in {${scope}}`);
  const clauses = scope.split(functional ? ' AND ' : ',').map((clause) => {
    const alternatives = /^\((.*)\)$/.exec(clause)?.[1]?.split(' OR ') ?? [clause.trim()];
    return alternatives.map(parseTag);
  });
  return (tags) => clauses.every((clause) => clause.some((holds) => holds(tags)));
}

function parseTag(text: string): (tags: Tags) => boolean {
  const [, not, key, value] = TAG.exec(text) ?? [];
  if (!key) throw new SyntaxError(`unable to parse the tag ${text}`);
  return (tags) => (value === '*' ? key in tags : tags[key] === value) === !not;
}
