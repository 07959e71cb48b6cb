// Records and Nodes in memory, to which the results of audits are written as the activities write them.
import { isUnproven } from '../../core/fleet/machine.js';
import * as statusUpdates from '../../core/inventory/status-updates.js';
import { questionOf } from '../../core/inventory/questions.js';
import { Annotation } from '../../core/api/names.js';
import { NOW } from './builders.js';

const UPDATES = [
  'traces',
  'claims',
  'proofs',
  'reassignments',
  'unmanagedUpdates',
  'timeouts',
  'losses',
  'healthChanges',
];

export abstract class AuditScene {
  now = NOW;
  records = [];
  /** The hostnames whose Nodes a record has given back. */
  readonly givenBack = new Set<string>();

  protected abstract audit();

  get(name = 'a') {
    return this.records.find(({ metadata }) => metadata.name === name);
  }

  /** The hostnames that could be drained and deleted as things stand. */
  get deletable() {
    return this.records
      .flatMap((one) => (isUnproven(one) ? [] : (one.status.hostname ?? [])))
      .sort();
  }

  question(name = 'a') {
    return questionOf(this.get(name));
  }

  answer(value, name = 'a') {
    this.get(name).metadata.annotations = { [Annotation.confirmed]: value };
    return this.review();
  }

  wait(seconds) {
    this.now += seconds * 1000;
    return this.review();
  }

  /** Audits until there is nothing to update, as the inventory's workflow does. */
  review() {
    for (let round = 0; round < 10; round++) {
      const before = JSON.stringify(this.records);
      const result = this.audit();
      const updates = UPDATES.flatMap((kind) => result[kind]);
      if (updates.length === 0) return this;
      for (const { record, from, cause } of result.reassignments) {
        this.get(record.name).metadata.annotations = {};
        if (cause === 'NotOurs') this.givenBack.add(from);
      }
      this.write(result.claims, statusUpdates.withMatch);
      this.write(result.traces, statusUpdates.withTrace);
      this.write(result.proofs, statusUpdates.withProof);
      this.write(result.reassignments, statusUpdates.withReassignment);
      this.write(result.unmanagedUpdates, ({ status }, { fingerprints }) => ({
        ...status,
        strangers: fingerprints,
      }));
      this.write(result.timeouts, (one, { timeout }, now) =>
        statusUpdates.withTimeout(one, timeout, now),
      );
      this.write(result.losses, statusUpdates.withLoss);
      this.write(result.healthChanges, statusUpdates.withHealthChange);
      if (JSON.stringify(this.records) === before)
        throw new Error(`These updates changed nothing: ${JSON.stringify(updates)}`);
    }
    throw new Error('The inventory never ran out of updates');
  }

  protected annotationsOf(hostname) {
    return this.givenBack.has(hostname) ? { [Annotation.retained]: 'default/a' } : {};
  }

  private write(entries, edit) {
    for (const one of entries) {
      const record = this.get(one.record.name);
      record.status = JSON.parse(JSON.stringify(edit(record, one, this.now) ?? record.status));
      if (one.machine?.id) record.spec.vpsieNodeIdentifier = one.machine.id;
    }
  }
}
