// Reads what each pool's instance template says of its nodes, as seldom as that can change.
import { parseTemplateUrl, type NodePool } from './core/api.js';
import { lastingGroups } from './core/blue-green.js';
import { GoogleError } from './core/failures.js';
import { parseKubeEnv, type KubeEnv } from './core/kube-env.js';
import { MINUTE } from '../../core/time.js';
import { monotonicNow } from '../../adapters/clock.js';
import type { ComputeApi } from './google/compute.js';

interface Entry {
  /** The pool as it was, in JSON. GKE gives it a new template when it changes. */
  pool: string;
  expires: number;
  kubeEnv?: KubeEnv;
}

/** After this long, a permission that was granted since, or a change to the cluster, takes effect. */
const LIFE = 10 * MINUTE;

export class Templates {
  private readonly entries = new Map<string, Entry>();

  constructor(private readonly compute: ComputeApi) {}

  /** By pool. One whose template cannot be read is left out, and its nodes are predicted. */
  async kubeEnvsOf(clusterKey: string, pools: NodePool[]): Promise<Map<string, KubeEnv>> {
    const entryOf = async (pool: NodePool): Promise<[string, KubeEnv][]> => {
      const kubeEnv = await this.kubeEnvOf(`${clusterKey}/${pool.name}`, pool);
      return kubeEnv ? [[pool.name, kubeEnv]] : [];
    };
    return new Map((await Promise.all(pools.map(entryOf))).flat());
  }

  private async kubeEnvOf(key: string, pool: NodePool): Promise<KubeEnv | undefined> {
    const state = JSON.stringify(pool);
    const entry = this.entries.get(key);
    const known = entry?.pool === state ? entry : undefined;
    if (known && monotonicNow() < known.expires) return known.kubeEnv;
    let kubeEnv: KubeEnv | undefined;
    try {
      kubeEnv = await this.read(pool);
    } catch (error) {
      if (!(error instanceof GoogleError)) throw error;
      if (error.reason !== 'Denied') return known?.kubeEnv;
    }
    this.entries.set(key, { pool: state, expires: monotonicNow() + LIFE, kubeEnv });
    return kubeEnv;
  }

  private async read(pool: NodePool): Promise<KubeEnv | undefined> {
    const [group] = lastingGroups(pool);
    const url = group && (await this.compute.getGroup(group)).instanceTemplate;
    const ref = parseTemplateUrl(url ?? '');
    const template = ref && (await this.compute.getTemplate(ref));
    // While a pool is being changed, a group may still have the template of its old machine type.
    const isCurrent = template?.machineType === pool.config.machineType;
    const kubeEnv = isCurrent ? parseKubeEnv(template.autoscalerEnvVars) : undefined;
    return kubeEnv && { ...kubeEnv, threadsPerCore: template?.threadsPerCore };
  }
}
