import { permittedOfferings, revisionOf, sizeChoiceOf, sizeNamesOf } from '../fleet/group.js';
import type { Group } from '../fleet/group.js';
import type { Machine } from '../fleet/machine.js';
import { answersTo } from '../fleet/offering.js';
import { describeRequirement, unmetBy } from '../fleet/requirements.js';
import { compareVersions } from '../fleet/version.js';
import { fromTimestamp } from '../time.js';

/** Returns a test that says why a machine differs from what its group would buy now, if it does. */
export function driftIn(group: Group): (machine: Machine) => string | undefined {
  const allowed = new Set(permittedOfferings(group).map(({ id }) => id));
  const listed = new Set(group.catalogue.map(({ id }) => id));
  const excludesUnlisted = !isSettled(group) && namesOnlyListedSizes(group);
  const rollAt = fromTimestamp(group.status.rollout?.requestedAt) ?? -Infinity;
  const revision = revisionOf(group.spec);
  const versions = new Map(
    group.catalogue.flatMap(({ id, version, upgrading }) => (upgrading ? [] : [[id, version]])),
  );
  const unmet = unmetBy(sizeChoiceOf(group).requirements, group.catalogue);
  return (machine) => {
    const { offering, createdAt, kubeletVersion, grant } = machine;
    // If no size is allowed, the cause may be a typo or a broken catalogue, so nothing has drifted.
    if (allowed.size === 0) return undefined;
    const isExcluded = listed.has(offering) ? !allowed.has(offering) : excludesUnlisted;
    const requirement = unmet(machine);
    if (requirement) {
      return `it does not meet the requirement ${describeRequirement(requirement)} of ${group.key}`;
    }
    // An adopted machine that merely has another size stays until the group's sizes change.
    if (isExcluded && grant?.adoptedUnder !== revision) {
      return `its size ${offering} is no longer allowed in ${group.key}`;
    }
    const version = versions.get(offering);
    if (version && isBehind(machine, version)) {
      return `it runs ${kubeletVersion}, and new nodes of ${offering} run ${version}`;
    }
    // A roll that was asked for before an adoption was not meant for the adopted machine.
    const joinedAt = grant?.adoptedUnder === undefined ? createdAt : (machine.readyAt ?? createdAt);
    return joinedAt < rollAt ? `it is older than the last roll of ${group.key}` : undefined;
  };
}

/** A machine bought at this version is not behind, as a replacement would be no newer. */
function isBehind({ kubeletVersion, grant }: Machine, version: string): boolean {
  if (!kubeletVersion || grant?.version === version) return false;
  return compareVersions(kubeletVersion, version) < 0;
}

/** Once a group has finished rolling to its sizes, an unlisted size only went off sale. */
function isSettled(group: Group): boolean {
  const { lastGood, phase } = group.status.rollout ?? {};
  return phase === 'Complete' && !!lastGood && revisionOf(lastGood) === revisionOf(group.spec);
}

/**
 * Whether every size in the spec is in the catalogue. Only then is an unlisted size known to be
 * excluded, and not merely off sale.
 */
function namesOnlyListedSizes(group: Group): boolean {
  const names = sizeNamesOf(group);
  const isListed = (name: string): boolean => group.catalogue.some((one) => answersTo(one, name));
  return names.length > 0 && names.every(isListed);
}
