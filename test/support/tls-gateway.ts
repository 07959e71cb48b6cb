// Stands where Temporal Cloud's front door would: TLS, client certificates and API keys.
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { connect, createSecureServer, type IncomingHttpHeaders } from 'node:http2';
import type { ClientHttp2Session, ServerHttp2Stream } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { generate } from 'selfsigned';

const GrpcCode = { permissionDenied: 7, unauthenticated: 16 };
export const GATEWAY_NAME = 'temporal.test';

/** A CA, and one certificate from it that serves both ends. */
export async function writeCertificates(dir: string) {
  const options = { keyType: 'ec', algorithm: 'sha256' } as const;
  const ca = await generate([{ name: 'commonName', value: 'Test CA' }], {
    ...options,
    extensions: [{ name: 'basicConstraints', cA: true }],
  });
  const leaf = await generate([{ name: 'commonName', value: GATEWAY_NAME }], {
    ...options,
    ca: { key: ca.private, cert: ca.cert },
    extensions: [{ name: 'subjectAltName', altNames: [{ type: 2, value: GATEWAY_NAME }] }],
  });
  const pem = { ca: ca.cert, cert: leaf.cert, key: leaf.private, otherKey: ca.private };
  const files = { ...pem };
  for (const name of Object.keys(pem) as (keyof typeof pem)[]) {
    await writeFile((files[name] = join(dir, `${name}.pem`)), pem[name]);
  }
  return { pem, files };
}

interface GatewayOptions {
  upstream: string;
  pem: { ca: string; cert: string; key: string };
  mutual?: boolean;
  apiKey?: string;
}

/** Like Temporal Cloud, it lets nobody manage search attributes. */
export async function startGateway({ upstream, pem, mutual = false, apiKey }: GatewayOptions) {
  const backend = connect(`http://${upstream}`).on('error', () => {});
  const server = createSecureServer({ ...pem, requestCert: mutual, rejectUnauthorized: mutual });
  server.on('stream', (stream, headers) => {
    stream.on('error', () => {});
    const refuse = (code: number) =>
      stream.respond(
        { 'content-type': 'application/grpc', 'grpc-status': code },
        { endStream: true },
      );
    if (apiKey && headers.authorization !== `Bearer ${apiKey}`) refuse(GrpcCode.unauthenticated);
    else if (headers[':path']?.includes('OperatorService')) refuse(GrpcCode.permissionDenied);
    else relay(stream, headers, backend);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      backend.destroy();
      server.close();
    },
  };
}

function relay(near: ServerHttp2Stream, headers: IncomingHttpHeaders, backend: ClientHttp2Session) {
  const far = backend.request({ ...headers, ':scheme': 'http' });
  let trailers = {};
  near.pipe(far);
  near.on('close', () => far.close()).on('wantTrailers', () => near.sendTrailers(trailers));
  far.on('error', () => near.destroy()).on('trailers', (sent) => (trailers = sent));
  far.on('response', (answer) => {
    if (near.destroyed) return;
    if ('grpc-status' in answer) return near.respond(answer, { endStream: true });
    near.respond(answer, { waitForTrailers: true });
    far.pipe(near);
  });
}
