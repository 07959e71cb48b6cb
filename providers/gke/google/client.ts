import { HttpClient } from '../../../adapters/http/client.js';
import { proxiesOf } from '../../../adapters/http/proxies.js';
import type { GkeSettings } from '../module.js';
import { BillingApi } from './billing.js';
import { ComputeApi } from './compute.js';
import { Connection, path, type ConnectionOptions } from './connection.js';
import { ContainerApi } from './container.js';
import * as replies from './replies.js';
import { Tokens, type TokenOptions } from './tokens.js';

type GoogleUrls = GkeSettings['urls'];
type GoogleClientOptions = Pick<TokenOptions, 'credentials'> &
  Pick<ConnectionOptions, 'onRequest' | 'timeoutMs'> & { urls: GoogleUrls };

/** Google's APIs, as far as we use them. Every failure is a GoogleError. */
export class GoogleClient {
  readonly container: ContainerApi;
  readonly compute: ComputeApi;
  /** Missing where the flags give no address for it. */
  readonly billing?: BillingApi;
  private readonly resourceManager: Connection;

  constructor({ urls, onRequest, timeoutMs, credentials }: GoogleClientOptions) {
    const http = new HttpClient({ proxies: proxiesOf() });
    const tokens = new Tokens({ credentials, http, tokenUrl: urls.token });
    const connect = (api: keyof GoogleUrls): Connection =>
      new Connection({ api, root: urls[api]!, tokens, http, onRequest, timeoutMs });
    this.container = new ContainerApi(connect('container'));
    this.compute = new ComputeApi(connect('compute'));
    if (urls.billing) this.billing = new BillingApi(connect('billing'));
    this.resourceManager = connect('resourceManager');
  }

  /** Those of the IAM permissions that our credentials lack on the project. */
  async missingPermissions(project: string, wanted: string[]): Promise<string[]> {
    const { permissions } = await this.resourceManager.call({
      action: `check our permissions on project ${project}`,
      method: 'POST',
      path: path`projects/${project}:testIamPermissions`,
      body: { permissions: wanted },
      reply: replies.permissions,
    });
    return wanted.filter((permission) => !permissions.includes(permission));
  }
}
