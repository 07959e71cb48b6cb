import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { createSecureContext } from 'node:tls';
import { UserError } from '../../core/errors.js';
import { decode } from '../files/decode.js';
import { orBlame, readFlagFile } from '../files/flag-file.js';
import type { TlsOptions } from '../http/client.js';

/** Names files, and so holds no secret. */
export interface PrometheusSettings {
  url: string;
  bearerTokenFile?: string;
  username?: string;
  passwordFile?: string;
  /** Holds a file for each extra header, as a mounted Secret does. */
  headersDir?: string;
  caFile?: string;
  certFile?: string;
  keyFile?: string;
  serverName?: string;
}

/** It holds secrets, so it must never be logged. */
export interface Credentials {
  headers: Record<string, string>;
  tls: TlsOptions;
  secrets: string[];
}

const HEADERS_FLAG = '--prometheus-headers-dir';
const HEADER_NAME = /^[a-z0-9][\w.-]*$/;
/** These describe the request or its connection, so the client sets them. */
const RESERVED_HEADER =
  /^(content-.*|accept.*|connection|keep-alive|transfer-encoding|upgrade|expect|proxy-.*)$/;
/** A tenant's name is no secret, and redacting it would garble messages that use the same word. */
const TENANT_HEADER = /^(x-scope-orgid|thanos-tenant)$/;

export function loadCredentials(settings: PrometheusSettings): Credentials {
  const login = loadLogin(settings);
  const extra = settings.headersDir ? loadHeaders(settings.headersDir) : {};
  if (login.headers.authorization && extra.authorization) {
    throw new UserError(
      `${HEADERS_FLAG} has an Authorization header: pass no token or username beside it.`,
    );
  }
  const values = Object.entries(extra).filter(([name]) => !TENANT_HEADER.test(name));
  return {
    tls: loadTls(settings),
    headers: { ...extra, ...login.headers },
    // A server may repeat a token without the scheme in front of it.
    secrets: [
      ...login.secrets,
      ...values.map(([, value]) => value.replace(/^(Bearer|Basic) +/i, '')),
    ],
  };
}

function loadLogin(settings: PrometheusSettings): Omit<Credentials, 'tls'> {
  const { bearerTokenFile, username, passwordFile } = settings;
  if (bearerTokenFile) {
    const token = read('--prometheus-bearer-token-file', bearerTokenFile).trim();
    if (!/^[!-~]+$/.test(token)) {
      throw new UserError('--prometheus-bearer-token-file must hold one token and nothing else.');
    }
    return { headers: { authorization: `Bearer ${token}` }, secrets: [token] };
  }
  if (!passwordFile) return { headers: {}, secrets: [] };
  const password = read('--prometheus-password-file', passwordFile).replace(/[\r\n]+$/, '');
  if (password === '') throw new UserError('--prometheus-password-file is empty.');
  const encoded = Buffer.from(`${username}:${password}`).toString('base64');
  return { headers: { authorization: `Basic ${encoded}` }, secrets: [encoded, password] };
}

function loadHeaders(folder: string): Record<string, string> {
  const headers: Record<string, string> = {};
  // A mounted Secret keeps its versions in entries that begin with a dot.
  const files = orBlame(HEADERS_FLAG, () => readdirSync(folder)).filter((file) => file[0] !== '.');
  if (files.length === 0)
    throw new UserError(`${HEADERS_FLAG} has no file: give one for each header.`);
  for (const file of files) {
    const name = file.toLowerCase();
    const refusal = (cause: string): UserError =>
      new UserError(`${HEADERS_FLAG}: ${JSON.stringify(file)} ${cause}.`);
    if (!HEADER_NAME.test(name) || RESERVED_HEADER.test(name)) throw refusal('cannot be a header');
    if (Object.hasOwn(headers, name)) throw refusal('is given twice');
    headers[name] = read(HEADERS_FLAG, join(folder, file)).trim();
    if (!/^[ -~]+$/.test(headers[name]))
      throw refusal("must hold the header's value, on one line and in ASCII");
  }
  return headers;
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
  return decode(readFlagFile(flag, file), file);
}
