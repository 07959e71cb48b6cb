// During a blue-green upgrade a pool has two instance groups in each zone, and GKE deletes one.
import { parseGroupUrl, type GroupRef, type NodePool } from './api.js';

/** The pool's groups that will outlast an upgrade: the green ones, or the blue ones in a rollback. */
export function lastingGroups(pool: NodePool): GroupRef[] {
  const info = pool.updateInfo?.blueGreenInfo;
  const isRollback = info?.phase === 'ROLLBACK_STARTED';
  const urls = (isRollback ? info.greenInstanceGroupUrls : info?.blueInstanceGroupUrls) ?? [];
  const doomed = urls.map(parseGroupUrl);
  return pool.instanceGroupUrls
    .map(parseGroupUrl)
    .filter(({ zone, name }) => !doomed.some((one) => one.zone === zone && one.name === name));
}

export function isInBlueGreen(pool: NodePool): boolean {
  return lastingGroups(pool).length < pool.instanceGroupUrls.length;
}
