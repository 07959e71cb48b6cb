// Lists what an audit of a cluster needs: often where something is happening, and seldom elsewhere.
import { groupBy, uniqBy } from '../../core/collections.js';
import { phaseOf } from '../../core/fleet/machine.js';
import { auditZone, hasUnhealthyMachine, isUnhealthy } from './core/audit.js';
import { zonesOf } from './core/offerings.js';
import { needsOperations } from './core/succession.js';
import { maintenanceOf } from './core/maintenance.js';
import type { ZoneAuditInput, ZoneListing } from './core/zone.js';
import { mergeAudits, type AuditResult } from '../../core/inventory/audit-result.js';
import { hasOpenAdd, isAwaited } from '../../core/inventory/requests.js';
import { isBilled } from '../../core/lifecycle/view.js';
import type { GkeLocation } from '../../core/api/gke-fields.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import { SECOND } from '../../core/time.js';
import type { AuditInput } from '../provider.js';
import { FRESH, poolZoneKey, poolZoneOf, type PoolZone, type Readings } from './readings.js';

/** A stock-out shows only in the listing, and pods are waiting. */
const POLL_WHILE_AWAITED = SECOND;
const POLL_WHILE_UNSETTLED = 5 * SECOND;

export async function audit(
  readings: Readings,
  location: GkeLocation,
  input: AuditInput,
): Promise<AuditResult> {
  const sweepAge = input.timings.sweepPeriod / 2;
  const [pools, named] = await Promise.all([readings.pools(location, sweepAge), input.offerings()]);
  const onSale = pools
    .filter(({ name }) => named.includes(name))
    .flatMap((pool) => zonesOf(pool).map((zone) => ({ location, pool: pool.name, zone })));
  const poolZones = uniqBy([...onSale, ...recordsWithZone(input).map(poolZoneOf)], poolZoneKey);

  // One view of the Nodes for both steps, so that none is judged unhealthy by an old listing.
  const nodes = nodesOf(input);
  const inputAt = (): ((poolZone: PoolZone) => ZoneAuditInput) => {
    const byPoolZone = groupBy(recordsWithZone(input), (record) => poolZoneKey(poolZoneOf(record)));
    return (poolZone) => ({
      ...input,
      nodes,
      records: byPoolZone.get(poolZoneKey(poolZone)) ?? [],
    });
  };
  const before = inputAt();
  const listings = await Promise.all(
    poolZones.map((poolZone) => list(readings, poolZone, before(poolZone), sweepAge)),
  );
  await input.catchUp();
  const after = inputAt();
  return mergeAudits(poolZones.map((poolZone, at) => auditZone(listings[at]!, after(poolZone))));
}

export function auditPeriod(input: AuditInput): number {
  const records = recordsWithZone(input);
  const nodes = nodesOf(input);
  if (records.some(isAwaited)) return POLL_WHILE_AWAITED;
  return records.some((one) => isUnsettled(one, nodes)) ? POLL_WHILE_UNSETTLED : Infinity;
}

async function list(
  readings: Readings,
  poolZone: PoolZone,
  input: ZoneAuditInput,
  sweepAge: number,
): Promise<ZoneListing> {
  const { records, nodes } = input;
  const isQuiet = !records.some((record) => isUnsettled(record, nodes));
  const old = isQuiet ? await readings.instancesAt(poolZone, sweepAge) : undefined;
  const isCurrent = (instances: ZoneListing['instances']): boolean =>
    instances.every(({ name }) => nodes.has(name)) && !needsOperations(instances, records);
  const { value: instances, at: listedAt } =
    old && isCurrent(old.value) ? old : await readings.instancesAt(poolZone, FRESH);
  if (!hasUnhealthyMachine(instances, input) && !needsOperations(instances, records)) {
    return { instances, listedAt };
  }
  const { location, pool } = poolZone;
  const maintenance = maintenanceOf(await readings.operations(location), location.cluster, pool);
  return { instances, listedAt, maintenance };
}

/** A record that was written by hand may name no zone, and then has no machine. */
function recordsWithZone(input: AuditInput): VpsieNode[] {
  return input.records().filter(({ spec }) => spec.grant?.zone);
}

function nodesOf(input: AuditInput): ZoneAuditInput['nodes'] {
  return new Map(input.nodes().map((node) => [node.name, node]));
}

function isUnsettled(record: VpsieNode, nodes: ZoneAuditInput['nodes']): boolean {
  const { vanished, rebuildingSince } = record.status ?? {};
  const isNoted = record.status?.phase === 'Ready' && Boolean(vanished || rebuildingSince);
  // A record waits to be dropped until the inventory has ruled out a successor.
  const isGoing = ['Deleting', 'Failed'].includes(phaseOf(record)) && isBilled(record);
  return isNoted || isGoing || hasOpenAdd(record) || isUnhealthy(record, nodes);
}
