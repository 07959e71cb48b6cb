import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, UserError } from '../../core/errors.js';
import { HOUR, toTimestamp } from '../../core/time.js';

/** As PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

const LIFE = 365 * 24 * HOUR;
/** Allows for an API server whose clock is behind ours. */
const BACKDATING = HOUR;

/** A folder that something else keeps current, such as a mounted Secret from cert-manager. */
export function folderSource(folder: string): () => Promise<KeyPair> {
  const read = (name: string): Promise<string> => readFile(join(folder, name), 'utf8');
  return async () => {
    try {
      const pair = { cert: await read('tls.crt'), key: await read('tls.key') };
      checked(pair);
      return pair;
    } catch (error) {
      throw new UserError(`Cannot use tls.crt and tls.key in ${folder}: ${messageOf(error)}`);
    }
  };
}

/** A certificate from a CA of its own. The CA's key is dropped, so it can sign nothing else. */
export async function issue(host: string, now: number): Promise<KeyPair & { ca: string }> {
  const { generate } = await import('selfsigned');
  const common = {
    keyType: 'ec',
    algorithm: 'sha256',
    notBeforeDate: new Date(now - BACKDATING),
    notAfterDate: new Date(now + LIFE),
  } as const;
  const caName = `vpsie-autoscaler CA ${toTimestamp(now)}`;
  const ca = await generate([{ name: 'commonName', value: caName }], {
    ...common,
    extensions: [
      { name: 'basicConstraints', cA: true, critical: true },
      { name: 'keyUsage', keyCertSign: true, critical: true },
    ],
  });
  const leaf = await generate([{ name: 'commonName', value: 'vpsie-autoscaler' }], {
    ...common,
    ca: { key: ca.private, cert: ca.cert },
    extensions: [
      { name: 'keyUsage', digitalSignature: true, critical: true },
      { name: 'extKeyUsage', serverAuth: true },
      { name: 'subjectAltName', altNames: [{ type: 2, value: host }] },
    ],
  });
  return { ca: ca.cert, cert: leaf.cert, key: leaf.private };
}

/** Whether a client that trusts `bundle` would accept it, and it has a third of its life left. */
export function isFresh(pair: KeyPair, bundle: string, host: string, now: number): boolean {
  try {
    const certificate = checked(pair);
    const from = Date.parse(certificate.validFrom);
    const to = Date.parse(certificate.validTo);
    const isYoung = now < to - (to - from) / 3;
    return isYoung && Boolean(certificate.checkHost(host)) && isTrusted(pair, bundle, now);
  } catch {
    return false;
  }
}

export function isTrusted({ cert }: KeyPair, bundle: string, now: number): boolean {
  const certificate = new X509Certificate(cert);
  return unexpired(bundle, now).some((ca) => certificate.verify(ca.publicKey));
}

export function unexpired(bundle: string, now: number): X509Certificate[] {
  const blocks = bundle.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  return blocks.flatMap((block) => {
    try {
      return expiryOf(block) > now ? [new X509Certificate(block)] : [];
    } catch {
      return [];
    }
  });
}

export function expiryOf(cert: string): number {
  return Date.parse(new X509Certificate(cert).validTo);
}

function checked({ cert, key }: KeyPair): X509Certificate {
  const certificate = new X509Certificate(cert);
  if (certificate.checkPrivateKey(createPrivateKey(key))) return certificate;
  throw new Error("the key is not the certificate's");
}
