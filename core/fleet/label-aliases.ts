type Labels = Record<string, string>;

/** The labels that a group's `labelAliases` add to a node. One that the node has already is kept. */
export function aliasedLabels(labels: Labels, aliases: Labels = {}): Labels {
  const added = Object.entries(aliases)
    .filter(([alias, source]) => Object.hasOwn(labels, source) && !Object.hasOwn(labels, alias))
    .map(([alias, source]) => [alias, labels[source]]);
  return Object.fromEntries(added) as Labels;
}
