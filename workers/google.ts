// How any command reaches Google. GKE is on when credentials are configured.
import { InvalidArgumentError, type Command } from 'commander';
import type { GoogleOptions, openGoogle as open } from '../providers/gke/google/open.js';
import type { Access } from '../adapters/kubernetes/client.js';
import { Resource } from '../adapters/kubernetes/paths.js';
import { UserError } from '../core/errors.js';
import { READ, to } from './access.js';
import { addGroup, flag, namespaceName, objectName, toggle } from './flag-values.js';

interface GoogleFlags {
  googleSecretName?: string;
  googleSecretNamespace: string;
  googleWorkloadIdentity: boolean;
  googleContainerUrl: string;
  googleComputeUrl: string;
  googleResourceManagerUrl: string;
  googleTokenUrl: string;
}

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Read them with `googleOptions`. */
export function addGoogleFlags(command: Command): Command {
  return addGroup(command, 'Google', [
    flag(
      '--google-secret-name <name>',
      "Turns GKE on: the Secret whose key.json is a service account's key",
      (text) => text && objectName(text),
    ),
    flag(
      '--google-secret-namespace <name>',
      "That Secret's namespace",
      namespaceName,
      'kube-system',
    ),
    toggle('--google-workload-identity', "Turns GKE on, with the pod's own identity", false),
    flag(
      '--google-container-url <url>',
      'The GKE API',
      apiUrl,
      'https://container.googleapis.com/v1',
    ),
    flag(
      '--google-compute-url <url>',
      'The Compute Engine API',
      apiUrl,
      'https://compute.googleapis.com/compute/v1',
    ),
    flag(
      '--google-resource-manager-url <url>',
      'The API that says which permissions we have',
      apiUrl,
      'https://cloudresourcemanager.googleapis.com/v1',
    ),
    flag(
      '--google-token-url <url>',
      'Where a key is exchanged for tokens',
      apiUrl,
      'https://oauth2.googleapis.com/token',
    ),
  ]);
}

function apiUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const isLocal = url?.protocol === 'http:' && LOOPBACK.test(url.hostname);
  if (!url || (url.protocol !== 'https:' && !isLocal) || url.username || url.search) {
    throw new InvalidArgumentError('Expected an https address with no user or query.');
  }
  return url.origin + url.pathname.replace(/\/+$/, '');
}

/** Undefined when GKE is off. */
export function googleOptions(command: Command): GoogleOptions | undefined {
  const flags = command.opts<GoogleFlags>();
  const { googleSecretName: name, googleSecretNamespace: namespace } = flags;
  if (name && flags.googleWorkloadIdentity) {
    throw new UserError('Pass --google-secret-name or --google-workload-identity, not both.');
  }
  if (!name && !flags.googleWorkloadIdentity) return undefined;
  return {
    secret: name ? { namespace, name } : undefined,
    urls: {
      container: flags.googleContainerUrl,
      compute: flags.googleComputeUrl,
      resourceManager: flags.googleResourceManagerUrl,
      token: flags.googleTokenUrl,
    },
  };
}

/** What `openGoogle` needs of the cluster. */
export function googleAccess({ google }: { google?: GoogleOptions }): Access[] {
  return google?.secret ? to(READ, Resource.secrets, google.secret) : [];
}

/** Loads the client only now, so that an installation without GKE does not pay for it. */
export const openGoogle: typeof open = async (...args) =>
  (await import('../providers/gke/google/open.js')).openGoogle(...args);
