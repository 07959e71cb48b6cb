import type { ConfigMap } from '../../core/api/object.js';
import { SharedReading } from '../shared-reading.js';
import type { Logger } from '../telemetry/logger.js';
import { unlessStatus, type KubeClient } from './client.js';
import { Informer } from './informer.js';
import { Resource } from './paths.js';

export const STOP_SWITCH_NAME = 'vpsie-autoscaler';

/** Other spellings of true, such as `yes`, also pause, since ignoring them would be unsafe. */
function isOn(configMap: ConfigMap | undefined): boolean {
  return !['', 'false'].includes(configMap?.data?.paused?.trim().toLowerCase() ?? '');
}

/** `paused: "true"` in the ConfigMap `vpsie-autoscaler` stops every purchase and removal. */
export class StopSwitch {
  readonly watch: Informer<ConfigMap, boolean>;
  private readonly reading: SharedReading<ConfigMap | undefined>;

  constructor(
    kube: KubeClient,
    readonly namespace: string,
    log: Logger,
  ) {
    const fieldSelector = `metadata.name=${STOP_SWITCH_NAME}`;
    const options = { namespace, fieldSelector, convert: isOn, log };
    this.watch = new Informer<ConfigMap, boolean>(kube, Resource.configMaps, options);
    const address = { namespace, name: STOP_SWITCH_NAME };
    this.reading = new SharedReading(() => kube.get(Resource.configMaps, address), 20);
  }

  /** The cached value, which may lag behind the API server. */
  get lastSeenSet(): boolean {
    return this.watch.all().includes(true);
  }

  /** Reads the switch from the API server. Call it just before a write. */
  async isSet(): Promise<boolean> {
    return isOn((await this.reading.within(0)).value);
  }
}

/** Keeps the ConfigMap's other keys, and does not create the ConfigMap only to resume. */
export async function setStopSwitch(
  kube: KubeClient,
  namespace: string,
  paused: boolean,
): Promise<void> {
  const metadata = { namespace, name: STOP_SWITCH_NAME };
  const data = { paused: String(paused) };
  const patch = (): Promise<unknown> => kube.patch(Resource.configMaps, metadata, { data });
  const patched = await unlessStatus(patch(), 404);
  if (patched || !paused) return;
  const created = await unlessStatus(kube.create(Resource.configMaps, { metadata, data }), 409);
  if (!created) await patch();
}
