// A real API server with no controllers, for tests that need nothing scheduled.
import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { findPrograms } from '../../programs/find.js';
import { startControlPlane } from './sandbox.js';

export async function startBareCluster() {
  const dir = await mkdtemp(join(tmpdir(), 'bare-cluster-'));
  const plane = await startControlPlane({ dir, controllers: false });
  const programs = await findPrograms(['kubectl']);

  /** Rejects, with what kubectl printed, when it fails. */
  async function kubectl(args: string[], input?: object | string) {
    const flags = [`--kubeconfig=${plane.kubeconfig}`, `--cache-dir=${join(dir, 'cache')}`];
    const running = promisify(execFile)(programs.kubectl, [...flags, ...args]);
    running.child.stdin?.end(typeof input === 'object' ? JSON.stringify(input) : input);
    return (await running).stdout;
  }

  return {
    ...plane,
    dir,
    programs,
    kubectl,
    async installCrds() {
      await kubectl(['apply', '-f', 'deploy/crds', '-f', 'deploy/datadog-crds']);
      await kubectl(['wait', '--for=condition=Established', '--all', 'crd']);
    },
    async stop() {
      await plane.stop();
      await rm(dir, { recursive: true, force: true });
    },
  };
}

/** Another project's CRD, which accepts any content. */
export function openCrd(apiVersion: string, kind: string, plural: string, scope = 'Namespaced') {
  const [group, name] = apiVersion.split('/');
  const openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const version = { name, served: true, storage: true, schema: { openAPIV3Schema } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope, names: { plural, kind }, versions: [version] },
  };
}

export type BareCluster = Awaited<ReturnType<typeof startBareCluster>>;
