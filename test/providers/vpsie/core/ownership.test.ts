// Whose a worker is, in a cluster where a person adds and deletes workers too.
import fc from 'fast-check';
import { countsAgainstCaps, toMachine } from '../../../../core/fleet/machine.js';
import { Annotation } from '../../../../core/api/names.js';
import { toNode } from '../../../../core/scheduling/node.js';
import { toTimestamp } from '../../../../core/time.js';
import { fingerprints } from '../../../../core/inventory/fingerprints.js';
import { auditCluster } from '../../../../providers/vpsie/core/audit.js';
import { listingPeriod, needsCounts } from '../../../../providers/vpsie/core/watch.js';
import { AuditScene } from '../../../support/audit-scene.js';
import { record } from '../../../support/records.js';

const SIZES = [
  { id: '1', cpu: 2, memoryMB: 4096 },
  { id: '2', cpu: 2, memoryMB: 8192 },
];
const timings = { unclearAddTimeout: 60_000, provisionTimeout: 600_000, failedVpsienodeTtl: 0 };
const HIDDEN = { listed: false, counted: false };
const JOINED = { joined: true };

class Cluster extends AuditScene {
  readonly workers = new Map();

  /** @param dated Whether VPSie's list says when a worker was made. */
  constructor(
    readonly dated = true,
    readonly isOnlyBuyer = false,
  ) {
    super();
  }

  /** With no hostname, the add has no effect. */
  weAdd(hostname, { name = 'a', outcome = 'Accepted', size = '1', ...state } = {}) {
    const seen = [...this.workers].filter(([, one]) => one.listed || one.joined);
    const sentAt = toTimestamp((this.now += 7));
    if (hostname) this.theyAdd(hostname, { size, ...state }, 0);
    const request = {
      ...{ sentAt, outcome, answeredAt: toTimestamp((this.now += 50)) },
      workersBefore: fingerprints(seen.map(([key]) => key)),
    };
    const grant = { memoryMB: SIZES[size - 1].memoryMB };
    this.records.push(
      record(name, { phase: 'Provisioning', request, grant, spec: { instanceType: size } }),
    );
    return this.review();
  }

  theyAdd(hostname, state = {}, after = 2007) {
    const createdAt = (this.now += after);
    this.workers.set(hostname, { size: '1', listed: true, counted: true, createdAt, ...state });
    return after > 0 ? this.review() : this;
  }

  set(hostname, state) {
    Object.assign(this.workers.get(hostname), state);
    return this.review();
  }

  arrives(hostname) {
    return this.set(hostname, { listed: true, counted: true, joined: true });
  }

  deleted(hostname) {
    this.workers.delete(hostname);
    return this.review();
  }

  protected audit() {
    const all = [...this.workers].map(([hostname, state]) => ({ hostname, ...state }));
    const workers = all
      .filter(({ listed }) => listed)
      .map(({ hostname, createdAt }) => ({
        hostname,
        id: `id-${hostname}`,
        ...(this.dated && { createdAt }),
      }));
    const countOf = (id) => all.filter(({ size, counted }) => counted && size === id).length;
    const groupSizes = Object.fromEntries(SIZES.map(({ id }) => [id, countOf(id)]));
    const nodes = all
      .filter(({ joined }) => joined)
      .map(({ hostname: name, size, visible = 0.97 }) => {
        const capacity = {
          cpu: '2',
          memory: `${Math.round(SIZES[size - 1].memoryMB * visible)}Mi`,
        };
        const status = { capacity, conditions: [{ type: 'Ready', status: 'True' }] };
        return toNode({ metadata: { name, annotations: this.annotationsOf(name) }, status });
      });
    const listing = { name: 'k', workers, groupSizes, listedAt: this.now };
    const { records, isOnlyBuyer } = this;
    return auditCluster({ records, listing, nodes, onSale: SIZES, timings, isOnlyBuyer });
  }
}

describe.each([
  ['dates its workers', true],
  ['gives no dates', false],
])('where VPSie %s', (_, dated) => {
  const cluster = () => new Cluster(dated);
  const contested = () => cluster().weAdd('k-ours').theyAdd('k-theirs', JOINED).arrives('k-ours');

  test('a worker with no other candidate is proven as it is claimed, even in a burst', () => {
    const scene = cluster().weAdd('k-1').weAdd('k-2', { name: 'b' }).weAdd('k-3', { name: 'c' });
    expect(scene.wait(5).arrives('k-3').deletable).toEqual(['k-3']);
    expect(scene.arrives('k-1').arrives('k-2').deletable).toEqual(['k-1', 'k-2', 'k-3']);
    scene.wait(600);
    expect([needsCounts(scene.records), listingPeriod(scene.records, timings)]).toEqual([
      false,
      Infinity,
    ]);
  });

  test("a person's worker that joins first serves, and status asks which is ours", () => {
    const scene = contested().wait(9000);
    expect([scene.get().status.hostname, scene.deletable]).toEqual(['k-theirs', []]);
    expect(scene.question()).toMatchObject({ candidates: ['k-theirs', 'k-ours'] });
    expect(scene.question().answers.map(({ command }) => /=(\S+)/.exec(command)[1])).toEqual([
      'true',
      'k-ours',
      'false',
    ]);
  });

  test.each(['k-ours', 'false'])('the answer %s moves the record to ours', (answer) => {
    const scene = contested().answer(answer);
    expect([scene.deletable, [...scene.givenBack]]).toEqual([['k-ours'], ['k-theirs']]);
  });

  test('the answer true holds, and one that names no candidate does nothing', () => {
    const scene = contested().theyAdd('k-far', { size: '2', ...JOINED });
    expect(scene.answer('k-far').deletable).toEqual([]);
    expect(scene.answer('true').theyAdd('k-more', JOINED).deletable).toEqual(['k-theirs']);
  });

  test.each(['k-ours', 'false'])('the answer true can be corrected to %s', (answer) => {
    const scene = contested().answer('true').wait(9000).answer(answer);
    expect([...scene.givenBack]).toEqual(['k-theirs']);
    expect(scene.get().status.hostname).toBe('k-ours');
  });

  test('the answer false keeps even a worker that the evidence had proven', () => {
    const scene = cluster().weAdd('k-ours').arrives('k-ours').wait(9000);
    scene.get().metadata.annotations = { [Annotation.confirmed]: 'false' };
    expect(scene.deletable).toEqual([]);
    expect([...scene.review().givenBack]).toEqual(['k-ours']);
  });

  test('a correction to a worker that has gone leaves the question open', () => {
    const scene = contested().answer('true').deleted('k-ours').answer('k-ours');
    expect([scene.deletable, scene.question().code]).toEqual([[], 'Disputed']);
  });

  test('so does one that was added just before ours, and listed after', () => {
    const scene = cluster()
      .theyAdd('k-theirs', { listed: false })
      .weAdd('k-ours', { listed: false });
    expect(scene.arrives('k-theirs').deletable).toEqual([]);
    expect(scene.arrives('k-ours').wait(9000).deletable).toEqual([]);
  });

  test('the count gives away a worker of ours that is not listed', () => {
    const scene = cluster().weAdd('k-ours', { listed: false }).theyAdd('k-theirs', JOINED);
    expect(scene.wait(9000).question().code).toBe('UnlistedMachines');
    expect(scene.answer('false').arrives('k-ours').deletable).toEqual(['k-ours']);
  });

  test('a worker of ours that shows only after theirs was claimed raises the question then', () => {
    const scene = cluster().weAdd('k-ours', HIDDEN).theyAdd('k-theirs', JOINED).wait(300);
    expect(scene.arrives('k-ours').wait(9000).question().candidates).toEqual([
      'k-theirs',
      'k-ours',
    ]);
  });

  test('a burst that is counted at once and listed later is proven', () => {
    const scene = cluster();
    for (const name of ['a', 'b', 'c']) scene.weAdd(`k-${name}`, { name, listed: false });
    scene.wait(45).arrives('k-c').arrives('k-a').arrives('k-b');
    expect(scene.deletable).toEqual(['k-a', 'k-b', 'k-c']);
  });

  test("but if a counted worker goes before it is listed, a person's does not take its place", () => {
    const scene = cluster().weAdd('k-ours', { listed: false }).wait(5).deleted('k-ours');
    expect(scene.theyAdd('k-theirs', JOINED).wait(9000).deletable).toEqual([]);
  });

  test("a lost add does not make a person's worker ours", () => {
    const scene = cluster().weAdd(undefined, { outcome: 'Unclear' }).theyAdd('k-theirs', JOINED);
    expect(scene.wait(9000).question().code).toBe('RequestUnconfirmed');
    expect(countsAgainstCaps(toMachine(scene.answer('false').get()))).toBe(false);
  });

  test.each([2007, 120_007, 599_007])(
    "nor does an accepted add that makes nothing, with a person's worker %i ms later",
    (delay) => {
      const scene = cluster().weAdd(undefined).theyAdd('k-theirs', JOINED, delay);
      expect([scene.question().code, scene.deletable]).toEqual(['TooEarly', []]);
      expect([scene.wait(9000).question().code, scene.deletable]).toEqual([
        'RequestUnconfirmed',
        [],
      ]);
    },
  );

  test('the worker of an add whose answer was lost is asked about, as a person may have ordered it then', () => {
    const scene = cluster().weAdd('k-ours', { outcome: 'Unclear' }).arrives('k-ours');
    expect([scene.wait(9000).question().code, scene.deletable]).toEqual(['RequestUnconfirmed', []]);
    expect(scene.answer('true').deletable).toEqual(['k-ours']);
  });

  test('a lost answer leaves the workers of the calls before it proven', () => {
    const scene = cluster().weAdd('k-1').wait(2).weAdd('k-2', { name: 'b', outcome: 'Unclear' });
    expect(scene.arrives('k-2').arrives('k-1').wait(9000).deletable).toEqual(['k-1']);
  });

  test("a worker's proof does not end with another record of its burst", () => {
    const scene = cluster().weAdd('k-1').wait(2).weAdd('k-2', { name: 'b' }).arrives('k-2');
    scene.records = scene.records.filter(({ status }) => status.hostname !== 'k-2');
    expect(scene.deleted('k-2').arrives('k-1').deletable).toEqual(['k-1']);
  });

  test('the only buyer is not asked about a lost answer or a late worker, but is about one too many', () => {
    const alone = () => new Cluster(dated, true);
    const lost = alone().weAdd('k-ours', { outcome: 'Unclear' }).arrives('k-ours');
    expect(lost.deletable).toEqual(['k-ours']);
    expect(alone().weAdd(undefined).theyAdd('k-late', JOINED).deletable).toEqual(['k-late']);
    const scene = alone().weAdd('k-ours').theyAdd('k-theirs', JOINED).arrives('k-ours');
    expect(scene.wait(9000).question().code).toBe('OtherMachines');
  });

  test("nor does a lost add leave a person's worker to an accepted one", () => {
    const scene = cluster().weAdd('k-ours').weAdd(undefined, { name: 'b', outcome: 'Unclear' });
    scene.theyAdd('k-theirs', JOINED).arrives('k-ours').wait(9000);
    expect(scene.deletable).not.toContain('k-theirs');
  });

  test('the deletion of a candidate settles nothing, as it may have been ours', () => {
    expect(contested().deleted('k-ours').wait(9000).deletable).toEqual([]);
    const early = cluster().weAdd('k-ours').wait(5).deleted('k-ours').theyAdd('k-theirs', JOINED);
    expect(early.wait(9000).deletable).toEqual([]);
  });

  test('when the worker that it holds is deleted, the record takes the other, and ends with the last', () => {
    const scene = contested().deleted('k-theirs');
    expect(scene.question().candidates).toEqual(['k-ours', 'k-theirs']);
    expect(scene.deleted('k-ours').get().status).toMatchObject({ failure: { code: 'Vanished' } });
    expect([scene.question(), toMachine(scene.get()).state]).toEqual([undefined, 'gone']);
  });

  test('a partial listing settles nothing', () => {
    const scene = contested().wait(9000).set('k-ours', { listed: false, joined: false });
    scene.set('k-theirs', { listed: false, joined: false });
    expect(scene.question().candidates).toEqual(['k-theirs', 'k-ours']);
  });

  test('a worker of another size is a candidate only until its Node shows that', () => {
    const scene = cluster().weAdd('k-ours').theyAdd('k-big', { size: '2' }).arrives('k-ours');
    expect([scene.deletable, scene.arrives('k-big').deletable]).toEqual([[], ['k-ours']]);
  });

  test('a burst shares one doubt, and one answer ends it', () => {
    const scene = cluster().weAdd('k-1').weAdd('k-2', { name: 'b' }).theyAdd('k-theirs', JOINED);
    expect(scene.arrives('k-1').arrives('k-2').deletable).toEqual([]);
    const { metadata } = scene.records.find(({ status }) => status.hostname === 'k-theirs');
    expect(scene.answer('false', metadata.name).deletable).toEqual(['k-1', 'k-2']);
  });

  test('a Node that passes for a smaller size is told by the counts, and claimed', () => {
    const scene = cluster().theyAdd('k-old', JOINED).weAdd('k-ours', { size: '2', visible: 0.45 });
    expect(scene.arrives('k-ours').deletable).toEqual(['k-ours']);
  });

  test("but a person's worker of that smaller size is not", () => {
    const scene = cluster().weAdd('k-ours', { size: '2' }).theyAdd('k-small', JOINED);
    expect(scene.get().status.hostname).toBeUndefined();
  });
});

describe("VPSie's dates", () => {
  test('prove a worker that is listed long after the call in which it was made', () => {
    const scene = new Cluster().weAdd('k-ours', HIDDEN).wait(300);
    expect(scene.arrives('k-ours').deletable).toEqual(['k-ours']);
  });

  test('are not replaced by a listing that comes long after the call', () => {
    const scene = new Cluster(false).weAdd(undefined);
    delete scene.get().status.request.traced;
    expect(scene.theyAdd('k-theirs', JOINED, 11_007).wait(9000).deletable).toEqual([]);
  });

  test('keep ours proven when a person adds a worker after it has joined', () => {
    const scene = new Cluster().weAdd('k-ours').arrives('k-ours').theyAdd('k-theirs', JOINED);
    expect(scene.deletable).toEqual(['k-ours']);
  });

  test('take the proof back if a second worker was made during the same call', () => {
    const scene = new Cluster().weAdd('k-ours', HIDDEN).theyAdd('k-theirs', JOINED, -20).review();
    expect(scene.deletable).toEqual(['k-theirs']);
    expect(scene.wait(9000).arrives('k-ours').deletable).toEqual([]);
  });

  test.each([0, 5000])(
    'question the first release about a worker made %i ms after its call',
    (delay) => {
      const scene = new Cluster().weAdd('k-ours', HIDDEN).theyAdd('k-theirs', JOINED);
      const { status } = scene.get();
      const request = { sentAt: status.request.sentAt, outcome: 'Accepted' };
      Object.assign(status, { request, unproven: undefined, doubt: undefined });
      scene.workers.get('k-ours').createdAt += delay;
      expect(scene.arrives('k-ours').question().candidates).toEqual(['k-theirs', 'k-ours']);
    },
  );

  test('prove nothing while our call is under way, as its worker may be yet to come', () => {
    const scene = new Cluster().weAdd(undefined, { outcome: 'Unclear' });
    delete scene.get().status.request.answeredAt;
    expect(scene.theyAdd('k-theirs', JOINED, 100).deletable).toEqual([]);
    expect(scene.theyAdd('k-ours', JOINED, 2000).wait(9000).question().candidates).toEqual([
      'k-theirs',
      'k-ours',
    ]);
  });

  test('prove nothing for a call with no clear answer, during which a person orders', () => {
    const scene = new Cluster().weAdd(undefined, { outcome: 'Unclear' });
    expect(scene.theyAdd('k-theirs', JOINED, -20).wait(1).deletable).toEqual([]);
    expect(scene.theyAdd('k-ours', JOINED, 5000).wait(9000).deletable).toEqual([]);
  });

  test('do not let one call account for two workers, when a lost add holds one', () => {
    const scene = new Cluster().weAdd(undefined, { name: 'b', outcome: 'Unclear' }).wait(3);
    scene.weAdd('k-ours', HIDDEN).theyAdd('k-theirs', JOINED, -20).wait(1);
    expect(scene.arrives('k-ours').wait(9000).deletable).toEqual([]);
  });

  test('prove nothing for a call that VPSie refused after a worker was claimed', () => {
    const scene = new Cluster().weAdd(undefined, { outcome: 'Unclear' });
    delete scene.get().status.request.answeredAt;
    scene.theyAdd('k-theirs', JOINED, 100);
    const answer = { outcome: 'Refused', answeredAt: toTimestamp(scene.now) };
    Object.assign(scene.get().status.request, answer);
    expect(scene.wait(9000).question().code).toBe('RequestUnconfirmed');
  });

  test("whatever the order of events, a person's worker is never deletable, and true answers find ours", () => {
    const step = fc.record({
      act: fc.constantFrom(
        'we',
        'lost',
        'void',
        'they',
        'listed',
        'counted',
        'joined',
        'joined',
        'wait',
      ),
      pick: fc.nat(),
    });
    const property = fc.property(fc.array(step, { maxLength: 25, size: 'max' }), (steps) => {
      const scene = new Cluster();
      const unmanaged = () => scene.deletable.filter((name) => name.endsWith('theirs'));
      steps.forEach(({ act, pick }, index) => {
        const [names, name] = [[...scene.workers.keys()], `r${index}`];
        if (act === 'we') scene.weAdd(`k-${pick % 9}-${index}-ours`, { name, ...HIDDEN });
        else if (act === 'lost') scene.weAdd(undefined, { name, outcome: 'Unclear' });
        else if (act === 'void') scene.weAdd(undefined, { name });
        else if (act === 'they') scene.theyAdd(`k-${pick % 9}-${index}-theirs`, HIDDEN);
        else if (act === 'wait') scene.wait(5);
        else if (names.length > 0) scene.set(names[pick % names.length], { [act]: true });
        expect(unmanaged()).toEqual([]);
      });
      for (const name of scene.workers.keys()) scene.arrives(name);
      scene.wait(9000);
      expect(unmanaged()).toEqual([]);
      for (let asked = scene.records.find(isAsked); asked; asked = scene.records.find(isAsked)) {
        scene.answer(String(asked.status.hostname.endsWith('ours')), asked.metadata.name);
        expect(unmanaged()).toEqual([]);
      }
      const ours = [...scene.workers.keys()].filter((name) => name.endsWith('ours'));
      expect(scene.deletable).toEqual(ours.sort());
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

function isAsked({ status }) {
  return status.unproven;
}

describe.each([
  ['to the millisecond', 1],
  ['to the second', 1000],
])('in a burst of slow calls that overlap, dated %s', (_, unit) => {
  const delay = (max) => fc.noBias(fc.integer({ min: 1, max }));
  const call = fc.record({
    sent: delay(4000),
    made: delay(1500),
    answered: delay(1500),
    // A busy worker writes the answer to the record long after it came.
    recorded: delay(3000),
    listed: delay(2000),
    joined: delay(2000),
  });
  const audits = fc.array(delay(8000), { minLength: 2, maxLength: 6 });
  const burst = fc.array(call, { minLength: 2, maxLength: 10 });

  /** Someone else adds a worker at `strangerAt`, if that is given. */
  function play(calls, auditTimes, strangerAt = undefined) {
    const scene = new Cluster();
    const start = scene.now;
    const add = (hostname, state) =>
      scene.theyAdd(hostname, { ...state, createdAt: scene.now - (scene.now % unit) }, 0);
    const steps = calls.flatMap(({ sent, made, answered, recorded, listed, joined }, at) => {
      const [name, hostname] = [`r${at}`, `k-${at}`];
      const send = () => {
        const seen = [...scene.workers].filter(([, one]) => one.listed || one.joined);
        const sentAt = toTimestamp(scene.now);
        const workersBefore = fingerprints(seen.map(([key]) => key));
        const request = { sentAt, outcome: 'Unclear', workersBefore };
        const grant = { memoryMB: SIZES[0].memoryMB };
        const spec = { instanceType: '1' };
        scene.records.push(record(name, { phase: 'Provisioning', request, grant, spec }));
      };
      const answer = () => {
        const { status } = scene.records.find(({ metadata }) => metadata.name === name);
        const answeredAt = toTimestamp(scene.now - recorded);
        status.request = { ...status.request, outcome: 'Accepted', answeredAt };
      };
      return [
        [sent, send],
        [sent + made, () => add(hostname, { listed: false })],
        [sent + made + answered + recorded, answer],
        [sent + made + listed, () => (scene.workers.get(hostname).listed = true)],
        [sent + made + joined, () => (scene.workers.get(hostname).joined = true)],
      ];
    });
    if (strangerAt) steps.push([strangerAt, () => add('k-theirs', JOINED)]);
    steps.push(...auditTimes.map((time) => [time, () => scene.review()]));
    for (const [time, step] of steps.sort(([first], [second]) => first - second)) {
      scene.now = start + time;
      step();
    }
    return scene.wait(5).wait(5);
  }

  test('every worker is claimed and proven', () => {
    const property = fc.property(burst, audits, (calls, auditTimes) => {
      expect(play(calls, auditTimes).deletable).toHaveLength(calls.length);
    });
    fc.assert(property, { seed: 1, numRuns: 400 });
  });

  test("someone else's worker is not proven", () => {
    const property = fc.property(burst, audits, delay(6000), (calls, auditTimes, strangerAt) => {
      expect(play(calls, auditTimes, strangerAt).deletable).not.toContain('k-theirs');
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });
});
