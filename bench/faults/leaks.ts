// Looks for credentials wherever the product writes.
import { Client, Connection } from '@temporalio/client';
import { Path } from '../../sandbox/objects.js';
import type { Sandbox } from '../../sandbox/sandbox.js';

export async function findLeaks(sandbox: Sandbox, secrets: string[]): Promise<string[]> {
  const places = {
    logs: sandbox.workers.map((worker) => worker.logs()),
    Events: await sandbox.api.list(Path.events),
    resources: await customResources(sandbox),
    Nodes: await sandbox.api.list(Path.nodes),
    ConfigMaps: await sandbox.api.list('/api/v1/configmaps'),
    metrics: await Promise.all(sandbox.workers.map(({ metricsUrl }) => scrape(metricsUrl))),
    histories: await histories(sandbox),
  };
  const forms = secrets.flatMap((secret) => [secret, btoa(secret), encodeURIComponent(secret)]);
  return Object.entries(places).flatMap(([place, content]) => {
    const text = JSON.stringify(content);
    return forms.some((form) => text.includes(form)) ? `a credential is in the ${place}` : [];
  });
}

async function customResources({ api }: Sandbox): Promise<unknown[]> {
  type Crd = { spec: { group: string; names: { plural: string }; versions: { name: string }[] } };
  const crds = await api.list<Crd>('/apis/apiextensions.k8s.io/v1/customresourcedefinitions');
  return Promise.all(
    crds.map(({ spec: { group, names, versions } }) =>
      api.list(`/apis/${group}/${versions[0]?.name}/${names.plural}`),
    ),
  );
}

/** A worker that has been killed has no metrics. */
function scrape(url: string): Promise<string> {
  return fetch(url, { signal: AbortSignal.timeout(10_000) }).then(
    (response) => response.text(),
    () => '',
  );
}

async function histories({ temporalAddress: address }: Sandbox): Promise<string[]> {
  const client = new Client({ connection: await Connection.connect({ address }) });
  const texts: string[] = [];
  try {
    for await (const { history } of client.workflow.list().intoHistories()) {
      texts.push(...stringsIn(history));
    }
  } finally {
    await client.connection.close();
  }
  return texts;
}

/** Payloads are bytes, which JSON would hide in base64. */
function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  if (ArrayBuffer.isView(value)) return [new TextDecoder().decode(value as Uint8Array)];
  return typeof value === 'object' && value ? Object.values(value).flatMap(stringsIn) : [];
}
