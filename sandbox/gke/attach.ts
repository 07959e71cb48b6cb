import type { Api } from '../api.js';
import { installSecret } from '../install.js';
import type { Kubelets } from '../kubelets.js';
import { GkeNodes } from './nodes.js';
import type { PoolInput } from './requests.js';
import { GkeSimulator } from './simulator.js';
import type { Switches } from './switches.js';
import { SYSTEM_DAEMON_SETS } from './system-pods.js';

export interface GkeOptions {
  /** Gives the workers credentials for the simulated Google, which runs either way. */
  gke?: boolean | { switches?: Partial<Switches>; pools?: PoolInput[] };
}

interface SandboxParts {
  api: Api;
  kubelets: Kubelets;
  keep: (simulator: GkeSimulator) => GkeSimulator;
}

export const GOOGLE_SECRET = 'google-credentials';

/** Starts the simulator in a sandbox, and says how a worker reaches it. */
export async function attachGke(
  options: GkeOptions & { bootSeconds?: number },
  { api, kubelets, keep }: SandboxParts,
): Promise<{ gke: GkeSimulator; google: { flags: string[]; env: Record<string, string> } }> {
  const { switches: chosen, pools = [] } = typeof options.gke === 'object' ? options.gke : {};
  const switches = { bootMs: (options.bootSeconds ?? 1) * 1000, ...chosen };
  const gke = keep(await GkeSimulator.start({ switches, kubelets: new GkeNodes(api, kubelets) }));
  for (const pool of pools) gke.addPool(pool);
  if (!options.gke) return { gke, google: { flags: [], env: {} } };

  await Promise.all(SYSTEM_DAEMON_SETS.map((daemonSet) => api.apply(daemonSet)));
  await installSecret(api, { 'key.json': gke.key() }, GOOGLE_SECRET);
  // A key needs no metadata server. Should anything look for one, it finds the simulator's 404.
  const env = {
    METADATA_SERVER_DETECTION: 'none',
    GCE_METADATA_HOST: new URL(gke.urls.token).host,
    GCE_METADATA_IP: '',
    GOOGLE_APPLICATION_CREDENTIALS: '',
    GOOGLE_CLOUD_PROJECT: gke.project,
  };
  return { gke, google: { flags: ['--google-secret-name', GOOGLE_SECRET, ...gke.flags()], env } };
}
