import { createPrivateKey } from 'node:crypto';
import { z } from 'zod';
import { GoogleError } from '../core/failures.js';
import { keyOf, type ObjectName } from '../../../core/api/names.js';
import { parseJson } from '../../../adapters/http/replies.js';

export interface ServiceAccountKey {
  email: string;
  privateKey: string;
}

export type GoogleCredentials = ServiceAccountKey | 'workload-identity';

const KEY_FILE = 'key.json';
const keyFile = z.object({ client_email: z.string().min(1), private_key: z.string().min(1) });

/** Reads a Secret's decoded data. Its errors never quote a value. */
export function parseKeySecret(
  data: Record<string, string> | undefined,
  secret: ObjectName,
): ServiceAccountKey {
  const refuse = (problem: string): GoogleError =>
    new GoogleError('Denied', `The Secret ${keyOf(secret)} ${problem}`);
  if (!data) {
    throw refuse(
      `does not exist. Create it: kubectl create secret generic ${secret.name} -n ${secret.namespace} --from-file=${KEY_FILE}=YOUR_KEY_FILE`,
    );
  }
  const text = data[KEY_FILE];
  if (!text) throw refuse(`has no "${KEY_FILE}"; put a service account's JSON key there.`);
  const { data: key } = keyFile.safeParse(parseJson(text.trim()));
  if (!key) {
    throw refuse(`has a "${KEY_FILE}" that is not JSON with "client_email" and "private_key".`);
  }
  try {
    createPrivateKey(key.private_key);
  } catch {
    throw refuse(`has a damaged "private_key" in "${KEY_FILE}"; download a new key.`);
  }
  return { email: key.client_email, privateKey: key.private_key };
}
