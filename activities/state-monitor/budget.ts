import { Resource } from '../../adapters/kubernetes/paths.js';
import { isSameJson } from '../../adapters/kubernetes/store.js';
import { budgetOf, monitorOwning, stemOf } from '../../core/replicas/monitor-objects.js';
import type { Manifest } from '../../core/replicas/monitor-objects.js';
import type { Obstacle } from '../../core/replicas/monitor-status.js';
import { keyOf } from '../../core/api/names.js';
import { ifAllowed, nameTaken, type Pass } from './pass.js';

const { disruptionBudgets } = Resource;

/** Leaves the PodDisruptionBudget that the spec asks for, and no other of ours. */
export async function keepBudget(pass: Pass): Promise<Obstacle | undefined> {
  const { kube, monitor, namespaces } = pass;
  const wanted = budgetOf(monitor, pass.desired);
  const elsewhere = namespaces.filter((namespace) => namespace !== wanted?.metadata.namespace);
  await Promise.all(elsewhere.map((namespace) => ifAllowed(removeFrom(pass, namespace))));
  if (!wanted) return undefined;

  const current = await kube.get<Manifest>(disruptionBudgets, wanted.metadata);
  if (!current) {
    await kube.create(disruptionBudgets, wanted);
  } else if (!isOurs(pass, current)) {
    return nameTaken('PodDisruptionBudget', keyOf(current.metadata));
  } else if (!isSameJson(current.spec, wanted.spec)) {
    await kube.replace(disruptionBudgets, { ...current, spec: wanted.spec });
  }
  return undefined;
}

async function removeFrom(pass: Pass, namespace: string): Promise<void> {
  const ref = { namespace, name: stemOf(pass.monitor) };
  const budget = await pass.kube.get<Manifest>(disruptionBudgets, ref);
  if (!budget || !isOurs(pass, budget)) return;
  await pass.kube.delete(disruptionBudgets, ref, { uid: budget.metadata.uid });
}

function isOurs({ monitor }: Pass, budget: Manifest): boolean {
  return monitorOwning(budget)?.uid === monitor.metadata.uid;
}
