import type { Api } from '../api.js';
import { installSecret } from '../install.js';
import type { WorkerSettings } from '../workers.js';
import type { GkeSimulator } from './simulator.js';
import { SYSTEM_DAEMON_SETS } from './system-pods.js';

export const GOOGLE_SECRET = 'google-credentials';

/** Installs GKE's DaemonSets and a key, and returns what points a worker at the simulator. */
export async function attachGke(api: Api, gke: GkeSimulator): Promise<WorkerSettings> {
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
  return { flags: ['--google-secret-name', GOOGLE_SECRET, ...gke.flags()], env };
}
