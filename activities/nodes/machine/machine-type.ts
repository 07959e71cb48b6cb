import { grantFieldsOf } from '../../../core/fleet/offering.js';
import { Label, refOf } from '../../../core/api/names.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import type { Node } from '../../../core/scheduling/node.js';
import type { Dependencies } from '../dependencies.js';
import { groupOf } from '../world.js';

/**
 * A provider may rebuild a machine as another type, which caps and costs must then count.
 * False while the catalogue does not show that type.
 */
export async function followMachineType(
  dependencies: Dependencies,
  record: VpsieNode,
  node: Node,
): Promise<boolean> {
  const { instanceType, grant } = record.spec;
  const machineType = node.labels[Label.instanceType];
  if (!grant?.machineType || !machineType || grant.machineType === machineType) return true;
  const offering = (await groupOf(dependencies, record))?.catalogue.find(
    (one) => one.id === instanceType && one.zone === grant.zone && one.machineType === machineType,
  );
  if (!offering) return false;
  await dependencies.records.edit(refOf(record), (old) => ({
    ...old,
    spec: { ...old.spec, grant: { ...grant, ...grantFieldsOf(offering) } },
  }));
  return true;
}
