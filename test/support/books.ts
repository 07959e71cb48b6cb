// Records and Nodes in memory, on which a ledger's findings are written as the activities write them.
import { isUnproven } from '../../core/fleet/machine.js';
import * as entry from '../../core/inventory/status-updates.js';
import { questionOf } from '../../core/inventory/questions.js';
import { Annotation } from '../../core/api/names.js';
import { NOW } from './builders.js';

export abstract class Books {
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

  /** Audits until there is no news, as the ledger's workflow does. */
  review() {
    for (let round = 0; round < 10; round++) {
      const before = JSON.stringify(this.records);
      const { firstListings, claims, proofs, moves, neighbours, lapses, losses, sightings } =
        this.audit();
      const news = [
        firstListings,
        claims,
        proofs,
        moves,
        neighbours,
        lapses,
        losses,
        sightings,
      ].flat();
      if (news.length === 0) return this;
      for (const { record, from, cause } of moves) {
        this.get(record.name).metadata.annotations = {};
        if (cause === 'NotOurs') this.givenBack.add(from);
      }
      this.write(claims, entry.withMatch);
      this.write(firstListings, entry.withFirstListing);
      this.write(proofs, entry.withProof);
      this.write(moves, entry.withReassignment);
      this.write(neighbours, ({ status }, { strangers }) => ({ ...status, strangers }));
      this.write(lapses, (one, { lapse }, now) => entry.withTimeout(one, lapse, now));
      this.write(losses, entry.withLoss);
      this.write(sightings, entry.withHealthChange);
      if (JSON.stringify(this.records) === before)
        throw new Error(`In vain: ${JSON.stringify(news)}`);
    }
    throw new Error('The ledger never came to rest');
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
