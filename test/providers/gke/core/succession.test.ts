// Which instance takes the place of ours in an upgrade. Each audit knows only what is on the records,
// so every case here is also one of a worker that restarts at any moment.
import fc from 'fast-check';
import { auditZone } from '../../../../providers/gke/core/audit.js';
import { mayHaveSuccessor, needsOperations } from '../../../../providers/gke/core/succession.js';
import { PHASES } from '../../../../core/api/phases.js';
import { toNode } from '../../../../core/scheduling/node.js';
import { toTimestamp } from '../../../../core/time.js';
import { AuditScene } from '../../../support/audit-scene.js';
import { rawNode } from '../../../support/builders.js';
import { ago, record } from '../../../support/records.js';

const timings = { unclearAddTimeout: 60_000, provisionTimeout: 600_000, failedVpsienodeTtl: 0 };

class Zone extends AuditScene {
  /** When each instance's Node registered, if it has. */
  readonly instances = new Map<string, number | undefined>();
  readonly upgrades = [];

  constructor(ours, unmanaged = []) {
    super();
    for (const name of unmanaged) this.instances.set(name, this.now - 60_000);
    for (const [name, status] of Object.entries(ours)) {
      const hostname = `vm-${name}`;
      const request = { name: hostname, sentAt: ago(90), outcome: 'Accepted' };
      const isClaimed = status.phase !== 'Provisioning';
      const claimed = isClaimed && { hostname, claim: { recordUID: `uid-${name}`, hostname } };
      this.records.push(record(name, { spec: { gke: {} }, request, ...claimed, ...status }));
      this.instances.set(hostname, isClaimed ? this.now - 60_000 : undefined);
    }
    this.review();
  }

  /** Each step is `start`, `end`, `+name`, `~name` for an instance with no Node yet, or `-name`. */
  play(script, { watching = true } = {}) {
    for (const step of script.split(' ')) {
      const [time, name] = [toTimestamp((this.now += 5000)), step.slice(1)];
      if (step === 'start') this.upgrades.push({ status: 'RUNNING', startTime: time });
      else if (step === 'end')
        Object.assign(this.upgrades.at(-1), { status: 'DONE', endTime: time });
      else if (step.startsWith('-')) this.instances.delete(name);
      else this.instances.set(name, step.startsWith('+') ? this.now : undefined);
      if (watching) this.review();
    }
    return this.wait(5);
  }

  get mayDrop() {
    return !mayHaveSuccessor(this.get(), [...this.instances.keys()], this.records);
  }

  get listed() {
    const running = { currentAction: 'NONE', instanceStatus: 'RUNNING', errors: [] };
    return [...this.instances.keys()].map((name) => ({ name, ...running }));
  }

  protected audit() {
    const nodes = [...this.instances]
      .filter(([, createdAt]) => createdAt)
      .map(([name, createdAt]) =>
        toNode(rawNode(name, { createdAt, annotations: this.annotationsOf(name) })),
      );
    const input = { records: this.records, nodes: new Map(nodes.map((n) => [n.name, n])), timings };
    return auditZone(
      { instances: this.listed, maintenance: this.upgrades, listedAt: this.now },
      input,
    );
  }
}

const READY = { a: { phase: 'Ready' } };

describe.each([
  ['watched throughout', { watching: true }],
  ['seen only afterwards', { watching: false }],
])('an upgrade that is %s', (_, how) => {
  test.each(PHASES.filter((phase) => phase !== 'Pending'))(
    'is followed for a machine in %s',
    (phase) => {
      const zone = new Zone({ a: { phase, provisionedAt: ago(60) } }, ['old']).play(
        'start ~new +new -vm-a end',
        how,
      );
      expect(zone.deletable).toEqual(['new']);
    },
  );

  test('is followed for several machines at once', () => {
    const zone = new Zone({ ...READY, b: { phase: 'Ready' } });
    expect(zone.play('start +x +y -vm-a -vm-b end', how).deletable).toEqual(['x', 'y']);
  });

  test.each([
    ["replaces someone else's instance too", ['old'], 'start +x -old +y -vm-a end'],
    ['meets an instance that a person adds', [], 'start +x +y -vm-a end'],
  ])('and %s leaves a question', (_, unmanaged, script) => {
    const zone = new Zone(READY, unmanaged).play(script, how).wait(9000);
    expect([zone.deletable, zone.question().candidates]).toEqual([[], ['x', 'y']]);
    expect([zone.answer('y').deletable, [...zone.givenBack]]).toEqual([['y'], ['x']]);
  });

  test("proves nobody else's successor ours, though a person deletes ours meanwhile", () => {
    const zone = new Zone(READY, ['old']).play('start -vm-a +x -old end', how).wait(9000);
    expect(zone.deletable).toEqual([]);
    expect(zone.answer('false').get().status).toMatchObject({ phase: 'Failed' });
  });

  test('that ours has outlived has no successor for it', () => {
    const zone = new Zone(READY).play('start +x end', how).play('-vm-a', how);
    expect(zone.get().status).toMatchObject({ hostname: 'vm-a', vanished: true });
  });

  test('does not prove an instance that came after its end', () => {
    expect(new Zone(READY).play('start end -vm-a +x', how).deletable).toEqual([]);
  });
});

test('in a pool that holds only ours, a successor is proven before the upgrade ends', () => {
  expect(new Zone(READY).play('start +x -vm-a').deletable).toEqual(['x']);
  expect(new Zone(READY, ['old']).play('start +x -vm-a').question().code).toBe('UpgradeRunning');
});

test('a successor that never registers is not forgotten', () => {
  const zone = new Zone({ a: { phase: 'Joining' } }).play('start ~x -vm-a end');
  expect([zone.mayDrop, zone.wait(60).question().candidates]).toEqual([false, ['x']]);
});

describe('a machine that we delete during an upgrade', () => {
  const DELETING = { a: { phase: 'Deleting', deletionSentAt: ago(0) } };

  test('keeps its record while another may succeed it, and asks about one that is left over', () => {
    const zone = new Zone(DELETING).play('start +x -vm-a');
    expect([zone.mayDrop, zone.get().status.hostname]).toEqual([false, 'vm-a']);
    expect(zone.play('end').question().candidates).toEqual(['x']);
  });

  test('asks too when an unmanaged instance has gone, which may have been deleted and not upgraded', () => {
    const zone = new Zone(DELETING, ['old']).play('start +x -vm-a -old end');
    expect([zone.deletable, zone.question().candidates]).toEqual([[], ['x']]);
  });

  test('leaves the successor of another of ours alone', () => {
    const zone = new Zone({ ...DELETING, b: { phase: 'Ready' } }).play('start +x -vm-a -vm-b end');
    expect([zone.mayDrop, zone.get().status.hostname]).toEqual([true, 'vm-a']);
  });
});

test('operations are read only while the unmanaged instances in a zone are not the ones on record', () => {
  const zone = new Zone(READY, ['old']);
  expect(needsOperations(zone.listed, zone.records)).toBe(false);
  zone.instances.set('x', zone.now);
  expect(needsOperations(zone.listed, zone.records)).toBe(true);
  expect(needsOperations(zone.review().listed, zone.records)).toBe(false);
});

test('a request whose answer was lost asks about the successor that an upgrade may have given it', () => {
  const request = { name: 'vm-a', sentAt: ago(1), outcome: 'Unclear' };
  const zone = new Zone({ a: { phase: 'Provisioning', request } });
  zone.play('start +x -vm-a end', { watching: false }).wait(60);
  expect(zone.question().candidates).toEqual(['x']);
});

test("in any order of upgrades and answers, nobody else's successor is deletable, and none of ours is lost", () => {
  const names = ['vm-a', 'vm-b', 'vm-c', 'old', 'older'];
  const order = fc.shuffledSubarray(names, { minLength: 1 });
  const step = fc.record({ prefix: fc.nat(9), watching: fc.boolean(), answers: fc.boolean() });
  const property = fc.property(
    order,
    fc.array(step, { minLength: 5, maxLength: 5 }),
    (upgraded, steps) => {
      const zone = new Zone({ ...READY, b: { phase: 'Ready' }, c: { phase: 'Joining' } }, [
        'old',
        'older',
      ]);
      const isOurs = (name) => name.includes('vm-');
      const answerOne = () => {
        const asked = zone.records.find(({ status }) => status.unproven);
        if (asked) zone.answer(String(isOurs(asked.status.hostname)), asked.metadata.name);
        expect(zone.deletable.filter((name) => !isOurs(name))).toEqual([]);
        return asked !== undefined;
      };
      zone.play('start');
      upgraded.forEach((name, index) => {
        const { prefix, watching, answers } = steps[index];
        zone.play(`+${prefix}${name} -${name}`, { watching });
        if (answers) answerOne();
      });
      zone.play('end');
      while (answerOne());
      expect(zone.deletable).toEqual([...zone.instances.keys()].filter(isOurs).sort());
    },
  );
  fc.assert(property, { seed: 1, numRuns: 100 });
});
