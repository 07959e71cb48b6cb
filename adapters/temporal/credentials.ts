import { createPrivateKey, X509Certificate } from 'node:crypto';
import type { TLSConfig } from '@temporalio/client';
import { UserError } from '../../core/errors.js';
import { readFlagFile } from '../files/flag-file.js';
import type { TemporalSettings } from './settings.js';

/** What both of the SDK's kinds of connection take. Never log it. */
interface Credentials {
  tls: TLSConfig | false;
  apiKey?: string;
}

export function loadCredentials(settings: TemporalSettings): Credentials {
  const { caFile, certFile, keyFile, serverName } = settings;
  const apiKey = loadApiKey(settings);
  if (!(settings.tls ?? Boolean(apiKey ?? caFile ?? certFile ?? serverName))) {
    return { tls: false, apiKey };
  }
  const tls = {
    serverNameOverride: serverName,
    serverRootCACertificate: caFile ? readCertificate('--temporal-tls-ca', caFile) : undefined,
    clientCertPair: certFile && keyFile ? readPair(certFile, keyFile) : undefined,
  };
  return { tls, apiKey };
}

export function loadApiKey({ apiKeyFile }: TemporalSettings): string | undefined {
  const flag = '--temporal-api-key-file';
  const text = apiKeyFile
    ? readFlagFile(flag, apiKeyFile).toString()
    : process.env.TEMPORAL_API_KEY;
  const key = text?.trim();
  if (!apiKeyFile && !key) return undefined;
  // gRPC would refuse any other character, in a message that quotes the key.
  if (key && /^[!-~]+$/.test(key)) return key;
  const source = apiKeyFile ? `${flag} ${apiKeyFile}` : 'TEMPORAL_API_KEY';
  throw new UserError(`${source} must hold one API key and nothing else.`);
}

function readPair(certFile: string, keyFile: string): { crt: Buffer; key: Buffer } {
  const crt = readCertificate('--temporal-tls-cert', certFile);
  const key = readFlagFile('--temporal-tls-key', keyFile);
  if (succeeds(() => new X509Certificate(crt).checkPrivateKey(createPrivateKey(key)))) {
    return { crt, key };
  }
  throw new UserError(`--temporal-tls-key ${keyFile} is not the plain PEM key of ${certFile}.`);
}

function readCertificate(flag: string, file: string): Buffer {
  const pem = readFlagFile(flag, file);
  if (pem.includes('-----BEGIN') && succeeds(() => new X509Certificate(pem))) return pem;
  throw new UserError(`${flag} ${file} is not a PEM certificate.`);
}

function succeeds(check: () => unknown): boolean {
  try {
    return Boolean(check());
  } catch {
    return false;
  }
}
