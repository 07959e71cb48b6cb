// Judges a run from its events and its case alone. It imports nothing, so that it cannot share a
// mistake with the simulator or with the decisions.
const DAY = 86_400;
const MONTH = 730 * 3600;

const sum = (items, amountOf) => items.reduce((total, item) => total + amountOf(item), 0);
const millis = (seconds) => Math.round(seconds * 1000);

/** Returns a sentence for each rule that the run broke. */
export function violationsOf(run) {
  const log = new Log(run);
  return [
    ...run.notes,
    ...run.events.flatMap((event) => log.take(event).map((what) => `At ${event.t} s, ${what}`)),
    ...passedBudgets(log),
    ...wrongTotals(log),
    ...unmetDemand(log),
    ...lateActions(log),
  ];
}

class Log {
  pods = new Map();
  machines = new Map();
  now = 0;

  constructor(run) {
    this.run = run;
    this.end = run.rows.at(-1)[0];
  }

  /** Returns what is wrong with the event. */
  take(event) {
    const isLate = event.t < this.now;
    this.now = event.t;
    const checks = { 'an event is out of order': isLate, ...this[event.type](event) };
    return Object.keys(checks).filter((problem) => checks[problem]);
  }

  launched({ t, machine: name, offering }) {
    const size = this.run.sizes.find(({ id }) => id === offering);
    const group = this.run.groups.find((one) => name.startsWith(one.name));
    const checks = {
      [`${name} is launched twice`]: this.machines.has(name),
      [`${name} passes a cap`]: !this.mayBuy(group, size),
    };
    this.machines.set(name, { name, size, group, launched: t });
    return checks;
  }

  ready({ t, machine }) {
    this.machines.get(machine).ready = t;
  }

  deleted({ t, machine: name }) {
    const machine = this.machines.get(name);
    machine.deleted = t;
    return { [`${name} is deleted with a pod on it`]: this.podsOn(machine).length > 0 };
  }

  created({ t, pod: name, workload }) {
    const isKnown = this.pods.has(name);
    const app = this.run.apps.find((one) => workload === `default/${one.name}`);
    this.pods.set(name, { name, app, created: t });
    return { [`${name} is created twice`]: isKnown };
  }

  bound({ t, pod: name, machine: machineName }) {
    const pod = this.pods.get(name);
    const machine = this.machines.get(machineName);
    const isServing = machine.ready !== undefined && machine.deleted === undefined;
    const checks = {
      [`${name} is bound twice`]: pod.machine,
      [`${name} is bound to a machine that is not serving`]: !isServing,
      [`${name} does not fit on ${machineName}`]: !this.fits(pod.app, machine),
    };
    Object.assign(pod, { machine, bound: t });
    return checks;
  }

  evicted({ t, pod, reason }) {
    Object.assign(this.pods.get(pod), { gone: t, isEvicted: true });
    return { [`${pod} is lost without a drain`]: reason !== 'Drain' };
  }

  removed({ t, pod }) {
    this.pods.get(pod).gone = t;
  }

  livePods() {
    return [...this.pods.values()].filter(({ gone }) => gone === undefined);
  }

  liveMachines(group) {
    return [...this.machines.values()].filter(
      (machine) => machine.deleted === undefined && (!group || machine.group === group),
    );
  }

  podsOn(machine) {
    return this.livePods().filter((pod) => pod.machine === machine);
  }

  fits(app, machine) {
    const apps = this.podsOn(machine).map((pod) => pod.app);
    const all = [this.run.agent, app, ...apps];
    if (app.rule === 'apart' && apps.includes(app)) return false;
    if (app.rule === 'pinned' && machine.size.zone !== 'b') return false;
    return ['cpu', 'memory'].every((name) => sum(all, (one) => one[name]) <= machine.size[name]);
  }

  keepsSpread(app, { size }) {
    if (app.rule !== 'spread') return true;
    const inZone = (zone) =>
      this.livePods().filter((pod) => pod.app === app && pod.machine?.size.zone === zone).length;
    return this.liveMachines().every((other) => inZone(size.zone) <= inZone(other.size.zone));
  }

  mayBuy(group, size) {
    const { cpu = Infinity, monthlyCost = Infinity } = group.limits ?? {};
    const sizes = [size, ...this.liveMachines(group).map((machine) => machine.size)];
    return (
      this.liveMachines().length < (this.run.mostNodes ?? Infinity) &&
      sizes.length <= group.maxNodes &&
      sum(sizes, (one) => one.cpu) <= cpu * 1000 &&
      sum(sizes, (one) => one.price) <= monthlyCost
    );
  }

  replicasAt(app, time) {
    return this.run.rows.findLast(([t, name]) => name === app.name && millis(t) <= time)[2];
  }
}

/** An event says when a pod was gone, which is its grace period after it was told to stop. */
function passedBudgets(log) {
  const readyAt = ({ bound = Infinity, app }) => millis(bound + app.startSeconds);
  const stoppedAt = ({ gone = Infinity, app }) => millis(gone - app.stopSeconds);
  const pods = [...log.pods.values()];
  return pods
    .filter((pod) => pod.isEvicted && pod.app.budget && readyAt(pod) < stoppedAt(pod))
    .filter((pod) => {
      const time = stoppedAt(pod);
      const healthy = pods.filter(
        (other) => other.app === pod.app && readyAt(other) <= time && time < stoppedAt(other),
      );
      return healthy.length < leastHealthy(pod.app.budget, log.replicasAt(pod.app, time));
    })
    .map(({ name, gone }) => `At ${gone} s, the eviction of ${name} has passed its budget`);
}

function leastHealthy({ minAvailable, maxUnavailable }, replicas) {
  if (minAvailable !== undefined) return minAvailable;
  if (typeof maxUnavailable === 'number') return replicas - maxUnavailable;
  return replicas - Math.ceil((replicas * parseInt(maxUnavailable)) / 100);
}

function wrongTotals({ run, pods, machines, end }) {
  const all = [...pods.values()];
  const waitOf = ({ created, bound, gone }) => (bound ?? gone ?? end) - created;
  const paidSeconds = ({ launched, deleted = end, group }) => {
    const used = deleted - launched;
    if (!group.disruption?.billingPeriod) return used;
    return Math.min(Math.ceil(millis(used) / 3_600_000) * 3600, end - launched);
  };
  const expected = {
    cost: sum([...machines.values()], (one) => (one.size.price * paidSeconds(one)) / MONTH),
    podsCreated: all.length,
    podsWaited: all.filter((pod) => waitOf(pod) > 0).length,
    waitSeconds: sum(all, waitOf),
    podsPending: all.filter(({ bound, gone }) => (bound ?? gone) === undefined).length,
    evictions: all.filter(({ isEvicted }) => isEvicted).length,
    machinesLaunched: machines.size,
  };
  return Object.entries(expected)
    .filter(([name, amount]) => !(Math.abs(run.totals[name] - amount) < 1e-5))
    .map(([name, amount]) => `${name} is ${run.totals[name]}, and the events give ${amount}`);
}

function unmetDemand(log) {
  const { apps, groups, sizes } = log.run;
  const onSale = (group) => sizes.filter((size) => log.mayBuy(group, size));
  const hosts = [...log.liveMachines(), ...groups.flatMap(onSale).map((size) => ({ size }))];
  const canRun = (app) => hosts.some((host) => log.fits(app, host) && log.keepsSpread(app, host));
  const count = (app) => log.livePods().filter((pod) => pod.app === app).length;
  return [
    ...log
      .livePods()
      .filter(({ machine, app }) => !machine && canRun(app))
      .map(({ name }) => `${name} could run, and is pending at the end`),
    ...apps
      .filter((app) => count(app) !== log.replicasAt(app, Infinity))
      .map(({ name }) => `${name} does not end with its replicas`),
    ...groups
      .filter((group) => log.liveMachines(group).length < group.minNodes && onSale(group).length)
      .map(({ name }) => `${name} ends below its minNodes`),
  ];
}

function lateActions({ run, end }) {
  const late = run.events.filter(
    ({ t, type }) => t > end - DAY && ['launched', 'evicted'].includes(type),
  );
  return late.length > 0 ? [`The last day has ${late.length} launches and evictions`] : [];
}
