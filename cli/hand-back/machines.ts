// Removes a group's records and keeps their machines, whether or not a worker is running.
import pLimit from 'p-limit';
import type { KubeClient } from '../../adapters/kubernetes/client.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { Store } from '../../adapters/kubernetes/store.js';
import { Finalizer, keyOf, Label, refOf } from '../../core/api/names.js';
import type { NodeGroup } from '../../core/api/node-group.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import { UserError } from '../../core/errors.js';
import { groupKeyOf, phaseOf } from '../../core/fleet/machine.js';
import type { MarkedNode } from '../../core/lifecycle/node-marks.js';
import { adoptionName } from '../../core/migration/existing-workers.js';
import { handedBack, isUnderWay, markedForHandBack } from '../../core/migration/hand-back.js';
import { counted } from '../../core/text.js';
import { MINUTE, SECOND } from '../../core/time.js';
import { print, printNote } from '../print.js';
import { releasePods } from '../release-pods.js';
import { waitFor } from '../wait.js';

const SETTLING_WAIT = 10 * MINUTE;
/** A worker that lets go of no record for this long is taken not to be running. */
const WORKER_WAIT = 10 * SECOND;
const PARALLEL_WRITES = 8;

export class GroupMachines {
  private readonly records: Store<VpsieNode>;
  private readonly limit = pLimit(PARALLEL_WRITES);

  constructor(
    private readonly kube: KubeClient,
    private readonly group: NodeGroup,
  ) {
    this.records = new Store(kube, Resource.vpsieNodes);
  }

  /** The pause calls off drains and unsent purchases. The rest must end, or a machine could be left half made. */
  async awaitSettled({ force }: { force: boolean }): Promise<void> {
    const underWay = async (): Promise<VpsieNode[]> => (await this.list()).filter(isUnderWay);
    const { length } = await underWay();
    if (length > 0 && !force) {
      print(`Waiting for ${counted(length, 'machine')} to finish coming or going.`);
      await waitFor(async () => (await underWay()).length === 0, SETTLING_WAIT);
    }
    const left = (await underWay()).map((one) => `${keyOf(one.metadata)} is ${phaseOf(one)}`);
    if (left.length === 0) return;
    if (force) return printNote(`${left.join(', ')}: look for such machines at the provider.`);
    throw new UserError(
      `${left.join(', ')}. The group is paused, and keeps its machines. Run this again when status shows them settled, or pass --force.`,
    );
  }

  /** Returns how many Nodes have left the group. */
  async handBack(): Promise<number> {
    const nodes = await this.listNodes();
    const members = await this.list();
    await this.limit.map(members, async (record) => {
      if (await this.records.edit(refOf(record), markedForHandBack))
        await this.records.delete(refOf(record));
    });
    await this.awaitWorker(members.length);

    const store = new Store<MarkedNode>(this.kube, Resource.nodes);
    await this.limit.map(await this.listNodes(), ({ metadata }) => {
      const record = {
        namespace: this.group.metadata.namespace,
        name: metadata.labels![Label.vpsieNode]!,
      };
      return store.edit(metadata, (node) => handedBack(node, keyOf(record)));
    });
    await this.limit.map(await this.list(), (record) =>
      this.records.removeFinalizer(refOf(record), Finalizer.vpsieNode),
    );
    for (const { metadata } of nodes)
      await releasePods(this.kube, `spec.nodeName=${metadata.name}`);
    return nodes.length;
  }

  /** A running worker must do it itself, since a step that it has begun could label a Node again. */
  private async awaitWorker(count: number): Promise<void> {
    let left = count;
    const hasFallen = async (): Promise<boolean> => {
      const before = left;
      left = (await this.list()).length;
      return left < before;
    };
    while (left > 0) if (!(await waitFor(hasFallen, WORKER_WAIT))) return;
  }

  private async list(): Promise<VpsieNode[]> {
    const { metadata } = this.group;
    const all = await this.kube.list<VpsieNode>(Resource.vpsieNodes, {
      namespace: metadata.namespace,
    });
    return all.filter((record) => groupKeyOf(record) === keyOf(metadata));
  }

  /** A Node has the group's own label only once a worker has seen it, so its record's name counts too. */
  private async listNodes(): Promise<MarkedNode[]> {
    const { namespace, name } = this.group.metadata;
    const labelSelector = `${Label.vpsieNode},${Label.nodeGroupNamespace}=${namespace}`;
    const nodes = await this.kube.list<MarkedNode>(Resource.nodes, { labelSelector });
    return nodes.filter(({ metadata: { name: node, uid, labels = {} } }) =>
      Label.nodeGroup in labels
        ? labels[Label.nodeGroup] === name
        : labels[Label.vpsieNode] === adoptionName(name, { name: node, uid }),
    );
  }
}
