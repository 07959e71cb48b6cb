import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { messageOf, UserError } from '../../core/errors.js';
import type { TlsOptions } from '../external-metrics/http.js';

/** Names files, and so holds no secret. */
export interface PrometheusSettings {
  url: string;
  bearerTokenFile?: string;
  username?: string;
  passwordFile?: string;
  caFile?: string;
  certFile?: string;
  keyFile?: string;
  serverName?: string;
}

/** Never log it. */
export interface Credentials {
  headers: Record<string, string>;
  tls: TlsOptions;
  secrets: string[];
}

export function loadCredentials(settings: PrometheusSettings): Credentials {
  const { bearerTokenFile, username, passwordFile } = settings;
  const tls = loadTls(settings);
  if (bearerTokenFile) {
    const token = read('--prometheus-bearer-token-file', bearerTokenFile).trim();
    if (!/^[!-~]+$/.test(token)) {
      throw new UserError('--prometheus-bearer-token-file must hold one token and nothing else.');
    }
    return { tls, headers: { authorization: `Bearer ${token}` }, secrets: [token] };
  }
  if (!passwordFile) return { tls, headers: {}, secrets: [] };
  const password = read('--prometheus-password-file', passwordFile).replace(/[\r\n]+$/, '');
  if (password === '') throw new UserError('--prometheus-password-file is empty.');
  const encoded = Buffer.from(`${username}:${password}`).toString('base64');
  return { tls, headers: { authorization: `Basic ${encoded}` }, secrets: [encoded, password] };
}

function loadTls({ caFile, certFile, keyFile, serverName }: PrometheusSettings): TlsOptions {
  const ca = caFile && read('--prometheus-tls-ca', caFile);
  if (ca !== undefined && !ca.includes('-----BEGIN CERTIFICATE-----')) {
    throw new UserError('--prometheus-tls-ca is not a PEM certificate.');
  }
  const cert = certFile && read('--prometheus-tls-cert', certFile);
  const key = keyFile && read('--prometheus-tls-key', keyFile);
  if (certFile && !isPair(cert, key)) {
    throw new UserError('--prometheus-tls-key is not the plain PEM key of --prometheus-tls-cert.');
  }
  return { ca, cert, key, servername: serverName };
}

function isPair(cert: string | undefined, key: string | undefined): boolean {
  try {
    return Boolean(cert && key && createSecureContext({ cert, key }));
  } catch {
    return false;
  }
}

function read(flag: string, file: string): string {
  try {
    return readFileSync(file, 'utf8').replace(/^\uFEFF/, '');
  } catch (error) {
    throw new UserError(`Cannot read ${flag}: ${messageOf(error)}`);
  }
}
