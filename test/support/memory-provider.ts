// The smallest provider that passes the contract: a cloud in memory, which takes our machine names.
import { SharedReading } from '../../adapters/shared-reading.js';
import { refOf } from '../../core/api/names.js';
import { ProviderError } from '../../core/fleet/provider.js';
import { mergeAudits } from '../../core/inventory/audit-result.js';
import { hasOpenAdd } from '../../core/inventory/requests.js';
import { CatalogueCache } from '../../providers/catalogue-cache.js';
import type { Provider } from '../../providers/provider.js';

export const MEMORY_LOCATION = { resourceIdentifier: 'memory' };

const OFFERING = {
  id: 'small',
  monthlyPrice: 20,
  cpu: 2,
  memoryMB: 4096,
  allocatable: { cpu: '1900m', memory: '3500Mi', pods: '110' },
};

/** What a test sees and controls, under the names that the simulators use. */
export class MemoryCloud {
  outOfStock = false;
  private readonly machines = new Set<string>();
  private readonly requests: string[] = [];
  private readonly faults = new Map<string, { fault: string; times: number }>();

  /** With no `kubelets`, a machine gets no Node. */
  constructor(private readonly kubelets?) {}

  billed() {
    return [...this.machines];
  }

  requestsTo(route: 'launch' | 'list' | 'delete') {
    return this.requests.filter((each) => each === route);
  }

  /** After a `lost-reply` the call has taken effect. After any other fault it has not. */
  failNext(route: 'launch' | 'list' | 'delete', fault: string, { times = 1 } = {}) {
    this.faults.set(route, { fault, times });
  }

  someoneAdds(name: string) {
    this.machines.add(name);
    void this.kubelets?.join({ name, allocatable: OFFERING.allocatable });
    return name;
  }

  someoneDeletes(name: string) {
    this.machines.delete(name);
    void this.kubelets?.removeNode(name);
  }

  stop() {
    this.machines.clear();
  }

  async call<T>(route: string, effect: () => T): Promise<T> {
    this.requests.push(route);
    const next = this.faults.get(route);
    if (!next || next.times-- <= 0) return effect();
    if (next.fault !== 'lost-reply') throw new ProviderError('Transient', next.fault);
    effect();
    throw new ProviderError('Unclear', next.fault);
  }
}

export class MemoryProvider extends CatalogueCache<(typeof OFFERING)[]> implements Provider {
  private readonly listing = new SharedReading(() =>
    this.cloud.call('list', () => this.cloud.billed()),
  );

  constructor(readonly cloud = new MemoryCloud()) {
    super();
  }

  protected factsKey({ resourceIdentifier = 'memory' }) {
    return resourceIdentifier;
  }

  protected async readFacts(spec) {
    if (this.factsKey(spec) === 'memory') return [OFFERING];
    throw new ProviderError('Refused', `There is no cluster ${this.factsKey(spec)}.`);
  }

  protected toCatalogue(_, offerings) {
    return { location: MEMORY_LOCATION, offerings };
  }

  async prepare() {
    return { needsTurn: false };
  }

  async launch(record, commit) {
    const name = `vm-${record.metadata.name}`;
    await commit({ name });
    await this.cloud.call('launch', () => {
      if (this.cloud.outOfStock) throw new ProviderError('OutOfStock', 'The size is sold out.');
      this.cloud.someoneAdds(name);
    });
    return {};
  }

  async audit(_, input) {
    const unmanaged = new Set((await this.listing.within(0)).value);
    const nodes = new Set(input.nodes().map(({ name }) => name));
    await input.catchUp();
    const result = mergeAudits([]);
    for (const one of input.records()) {
      const record = refOf(one);
      const { request, hostname = request?.name, phase, vanished = false } = one.status ?? {};
      const isListed = unmanaged.delete(hostname);
      const isGone = !isListed && !nodes.has(hostname);
      if (hasOpenAdd(one) && isListed && nodes.has(hostname)) {
        result.claims.push({
          record,
          machine: { hostname, id: hostname },
          node: { name: hostname },
        });
      } else if (phase === 'Ready' && isGone !== vanished) {
        result.healthChanges.push({ record, vanished: isGone });
      }
    }
    return { ...result, unmanaged: [...unmanaged] };
  }

  auditPeriod(input) {
    return input.records().some(hasOpenAdd) ? 5000 : Infinity;
  }

  async listMachines() {
    const { value } = await this.listing.within(0);
    return value.map((hostname) => ({ hostname, id: hostname }));
  }

  listingOf() {
    return 'memory';
  }

  machineId({ status }) {
    return status?.hostname;
  }

  async delete(_, name, commit) {
    await commit();
    await this.cloud.call('delete', () => this.cloud.someoneDeletes(name));
  }
}
