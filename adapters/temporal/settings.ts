/** How to reach a Temporal server. It holds paths and never secrets, so it may be logged. */
export interface TemporalSettings {
  /** Without one, the worker runs its own server. */
  address?: string;
  namespace: string;
  /** Unset: on when there is a certificate, a CA, a server name or an API key. */
  tls?: boolean;
  caFile?: string;
  certFile?: string;
  keyFile?: string;
  serverName?: string;
  /** Unset: the key, if any, is in TEMPORAL_API_KEY. */
  apiKeyFile?: string;
}

export interface EmbeddedSettings {
  /** Unset: a folder for each cluster, in the user's state directory. */
  dataDir?: string;
  /** Unset: the usual port, or a free one if that is taken. */
  port?: number;
  uiPort?: number;
}
