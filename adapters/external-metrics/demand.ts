import { ALWAYS_ACTIVE, demandOf } from '../../core/external-metrics/demand.js';
import type { Owner, Rules, Want } from '../../core/external-metrics/demand.js';
import { largestValueFor, type HpaTarget } from '../../core/external-metrics/values.js';
import type { QueryResource } from '../../core/api/metric-queries.js';
import type { KubeObject } from '../../core/api/object.js';
import type { LabelSelector } from '../../core/scheduling/objects.js';
import type { KubeClient } from '../kubernetes/client.js';
import { Informer } from '../kubernetes/informer.js';
import { Resource, type ResourceType } from '../kubernetes/paths.js';
import { isSameJson } from '../../core/json.js';
import type { Logger } from '../telemetry/logger.js';
import { QUERY_RESOURCES } from './names.js';
import { storeKey } from './store.js';

/** An HPA spells a metric in the first way, and a WatermarkPodAutoscaler in the second. */
interface External {
  metric?: { name: string; selector?: LabelSelector };
  target?: HpaTarget;
  metricName?: string;
  metricSelector?: LabelSelector;
}

interface Autoscaler extends KubeObject {
  spec?: { maxReplicas?: number; metrics?: { type?: string; external?: External }[] };
}

interface DemandOptions {
  rules: Rules;
  followWatermarks: boolean;
  hpaLabelSelector?: string;
  log: Logger;
  /** Called when the wanted metrics may have changed. */
  onChange: () => void;
}

/** Follows the autoscalers and the query resources, and knows which metrics they add up to. */
export class Demand {
  readonly rules: Rules;
  private readonly owners: Informer<Autoscaler, Owner>[];
  private readonly queries: Informer<QueryResource, QueryResource>[];
  private computed: Map<string, Want> | undefined;

  constructor(kube: KubeClient, { rules, log, onChange, ...options }: DemandOptions) {
    this.rules = rules;
    const follow = (type: ResourceType, labelSelector?: string): Informer<Autoscaler, Owner> =>
      new Informer(kube, type, { labelSelector, log, convert: toOwner });
    this.owners = [
      follow(Resource.hpas, options.hpaLabelSelector),
      ...(options.followWatermarks ? [follow(Resource.watermarks)] : []),
    ];
    this.queries = rules.sources.map(
      (source) => new Informer(kube, QUERY_RESOURCES[source], { log, convert: toQueryResource }),
    );

    const compare = (before: unknown, after: unknown): void => {
      if (isSameJson(before, after)) return;
      this.computed = undefined;
      onChange();
    };
    // Only specs are compared, and only those with an external metric: the rest changes constantly.
    for (const informer of this.owners) {
      const relevant = (owner?: Owner): unknown => (owner?.requests.length ? owner : undefined);
      informer.onChange((before, after) => compare(relevant(before), relevant(after)));
    }
    for (const informer of this.queries) {
      const relevant = (each?: QueryResource): unknown => each && [each.metadata, each.spec];
      informer.onChange((before, after) => compare(relevant(before), relevant(after)));
    }
  }

  get informers(): Pick<Informer<KubeObject, unknown>, 'start' | 'stop' | 'catchUp' | 'healthy'>[] {
    return [...this.owners, ...this.queries];
  }

  /** The wanted metrics, by their keys in the store. */
  wants(): ReadonlyMap<string, Want> {
    if (this.computed) return this.computed;
    const owners = this.owners.flatMap((informer) => informer.all());
    const wants = [...demandOf(owners, this.resources(), this.rules)];
    return (this.computed = new Map(wants.map(([identity, want]) => [storeKey(identity), want])));
  }

  resources(): QueryResource[] {
    return this.queries.flatMap((informer) => informer.all());
  }
}

function toOwner({ apiVersion, kind, metadata, spec }: Autoscaler): Owner {
  const { namespace = '', name, uid } = metadata;
  const requests = (spec?.metrics ?? []).flatMap(({ type, external }) => {
    if (type !== 'External' || !external) return [];
    const { metric, target = {}, metricName = '', metricSelector } = external;
    const largest = largestValueFor(target, spec?.maxReplicas ?? 1);
    return { namespace, largest, ...(metric ?? { name: metricName, selector: metricSelector }) };
  });
  return { apiVersion, kind, metadata: { namespace, name, uid }, requests };
}

function toQueryResource({ metadata, spec = {}, ...rest }: QueryResource): QueryResource {
  const { namespace, name, uid, creationTimestamp } = metadata;
  const annotations = { [ALWAYS_ACTIVE]: metadata.annotations?.[ALWAYS_ACTIVE] ?? '' };
  return { ...rest, spec, metadata: { namespace, name, uid, creationTimestamp, annotations } };
}
