// What a new pool takes from the cluster, where the group's template is silent. Where the cluster's
// pools differ, the safer setting wins.
import { groupBy, maxBy } from '../../../../core/collections.js';
import type { ClusterFeatures, NodePool } from '../api.js';

export interface PoolDefaults {
  /** The accounts that the nodes could run as, the most used first. Empty for Google's default. */
  accounts: string[];
  scopesFor: (account: string) => string[];
  bootDiskKmsKey?: string;
  secureBoot: boolean;
  privateNodes: boolean;
  confidential: boolean;
  networkTags: string[];
  metadata: Record<string, string>;
  closesKubeletPort: boolean;
}

export const DEFAULT_ACCOUNT = 'default';
const AUTH = 'https://www.googleapis.com/auth/';
const EVERY_SCOPE = `${AUTH}cloud-platform`;
/** What gcloud gives a pool. The API gives fewer, with which nodes cannot pull private images. */
const USUAL_SCOPES = [
  'devstorage.read_only',
  'logging.write',
  'monitoring',
  'service.management.readonly',
  'servicecontrol',
  'trace.append',
].map((scope) => AUTH + scope);
const PROTECTIVE_METADATA = ['block-project-ssh-keys', 'enable-oslogin', 'enable-oslogin-2fa'];

export function defaultsFrom(models: NodePool[], features: ClusterFeatures): PoolDefaults {
  const configs = models.map(({ config }) => config);
  const isOn = (key: string): boolean =>
    configs.some(({ metadata }) => metadata[key]?.toLowerCase() === 'true');
  const accounts = models.map(accountOf).filter((account) => account !== DEFAULT_ACCOUNT);
  return {
    accounts: [...new Set([mostCommon(accounts) ?? [], accounts].flat())],
    scopesFor: (account) => narrowestScopes(models.filter((pool) => accountOf(pool) === account)),
    bootDiskKmsKey: mostCommon(configs.flatMap(({ bootDiskKmsKey }) => bootDiskKmsKey || [])),
    secureBoot: configs.some((config) => config.shieldedInstanceConfig?.enableSecureBoot),
    privateNodes:
      features.privateNodes || models.some((pool) => pool.networkConfig?.enablePrivateNodes),
    confidential: configs.length > 0 && configs.every((one) => one.confidentialNodes?.enabled),
    // A tag that only some pools have may open a firewall for what runs on those.
    networkTags: shared(configs.map(({ tags }) => tags)),
    metadata: Object.fromEntries(PROTECTIVE_METADATA.filter(isOn).map((key) => [key, 'true'])),
    closesKubeletPort: configs.some(
      ({ kubeletConfig }) => kubeletConfig?.insecureKubeletReadonlyPortEnabled === false,
    ),
  };
}

function accountOf({ config: { serviceAccount } }: NodePool): string {
  const isDefault =
    !serviceAccount || serviceAccount.endsWith('-compute@developer.gserviceaccount.com');
  return isDefault ? DEFAULT_ACCOUNT : serviceAccount;
}

function narrowestScopes(pools: NodePool[]): string[] {
  const lists = pools.map(({ config }) => config.oauthScopes).filter(({ length }) => length > 0);
  const narrow = lists.filter((scopes) => !scopes.includes(EVERY_SCOPE));
  const scopes = shared(narrow.length > 0 ? narrow : lists);
  return scopes.length > 0 ? scopes : (narrow[0] ?? USUAL_SCOPES);
}

function shared([first = [], ...others]: string[][]): string[] {
  return first.filter((value) => others.every((other) => other.includes(value)));
}

function mostCommon(values: string[]): string | undefined {
  return maxBy(groupBy(values, String).values(), ({ length }) => length)?.[0];
}
