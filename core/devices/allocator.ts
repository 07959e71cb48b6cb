// Chooses devices for all of a pod's claims together, as kube-scheduler does: the first choice that
// works, going back on earlier choices where a later request cannot be met.
import { ensure } from '../collections.js';
import type { NodeSelectorTerm } from '../scheduling/objects.js';
import { MOST_DEVICES_IN_CLAIM, type CompiledSpec, type Want } from './claims.js';
import type { DeviceTraits } from './objects.js';

/** A device in a simulation. */
export interface SimulatedDevice {
  traits: DeviceTraits;
  /** How many claims hold it. */
  users: number;
  /** Set if it is reached over the network, with the nodes that reach it unless all do. */
  network?: { nodeTerms?: NodeSelectorTerm[] };
}

/** The devices that one node can reach. */
export interface Reach {
  devices: SimulatedDevice[];
  /** Some pool is not complete, so nobody knows what all of its devices are. */
  isPartial: boolean;
}

export interface Choice {
  device: SimulatedDevice;
  want: Want;
}

export interface Allocation {
  /** For each claim, its devices. Absent if they were not found. */
  choices?: Choice[][];
  /** Why the search was given up, if it was. */
  error?: string;
  isTooComplex?: boolean;
}

interface Request {
  claim: number;
  wants: Want[];
}

/** The search gives up after looking at so many devices, which takes a few milliseconds. */
const MOST_STEPS = 100_000;

export function allocate(specs: CompiledSpec[], reach: Reach): Allocation {
  const search = new Search(specs, reach);
  if (search.run()) return { choices: search.choices };
  if (search.stepsLeft > 0) return { error: search.error };
  const error = `no choice of devices was found in ${MOST_STEPS} steps`;
  return { error, isTooComplex: true };
}

class Search {
  readonly choices: Choice[][];
  stepsLeft = MOST_STEPS;
  error?: string;
  private readonly requests: Request[];
  private readonly chosen = new Set<SimulatedDevice>();
  private readonly roles = new Map<SimulatedDevice, string>();

  constructor(
    private readonly specs: CompiledSpec[],
    private readonly reach: Reach,
  ) {
    this.choices = specs.map(() => []);
    this.requests = specs.flatMap(({ requests }, claim) =>
      requests.map((wants) => ({ claim, wants })),
    );
  }

  run(): boolean {
    return this.meet(0);
  }

  private get isOver(): boolean {
    return this.error !== undefined || this.stepsLeft <= 0;
  }

  /** Meets this request and all that follow it. */
  private meet(at: number): boolean {
    const request = this.requests[at];
    if (!request) return true;
    for (const want of request.wants) {
      if (this.isOver) break;
      const isAll = want.count === 'All';
      if (isAll && this.reach.isPartial) continue;
      const candidates = this.reach.devices.filter(
        (device) =>
          (isAll || this.isFree(device, request, want)) && want.matches(device.traits) !== false,
      );
      this.stepsLeft -= this.reach.devices.length + 1;
      const count = want.count === 'All' ? candidates.length : want.count;
      const room = MOST_DEVICES_IN_CLAIM - this.choices[request.claim]!.length;
      if (count > 0 && count <= room && this.pick(at, want, candidates, 0, count)) return true;
      // Before it gives a request up, the scheduler has evaluated its selectors on every candidate.
      for (const device of candidates) this.isMatch(device, want);
    }
    return false;
  }

  /** Picks `count` of the candidates from `first` on, and then meets the next request. */
  private pick(
    at: number,
    want: Want,
    candidates: SimulatedDevice[],
    first: number,
    count: number,
  ): boolean {
    if (count === 0) return this.meet(at + 1);
    const request = this.requests[at]!;
    const choices = this.choices[request.claim]!;
    let failedRoles: Set<string> | undefined;
    for (let next = first; next + count <= candidates.length && !this.isOver; next++) {
      const device = candidates[next]!;
      this.stepsLeft--;
      if (!this.isMatch(device, want) || device.traits.unmodelled) continue;
      if (!this.isFree(device, request, want) || !this.agrees(device, request, want)) continue;
      if (failedRoles?.has(this.roleOf(device))) continue;
      const wasChosen = this.chosen.has(device);
      this.chosen.add(device);
      choices.push({ device, want });
      if (this.pick(at, want, candidates, next + 1, count - 1)) return true;
      choices.pop();
      if (!wasChosen) this.chosen.delete(device);
      (failedRoles ??= new Set()).add(this.roleOf(device));
    }
    return false;
  }

  private isMatch({ traits }: SimulatedDevice, want: Want): boolean {
    const match = want.matches(traits);
    if (typeof match !== 'boolean') this.error ??= match.error;
    return match === true;
  }

  /** Admin access may have a device that is in use, but not the same one twice in a claim. */
  private isFree(device: SimulatedDevice, { claim }: Request, want: Want): boolean {
    if (!want.adminAccess) return device.users === 0 && !this.chosen.has(device);
    return !this.choices[claim]!.some((choice) => choice.device === device);
  }

  private agrees({ traits }: SimulatedDevice, { claim }: Request, want: Want): boolean {
    return this.specs[claim]!.constraints.every(({ attribute, requests }) => {
      if (!covers(requests, want)) return true;
      const value = valueOf(traits, attribute);
      const earlier = this.choices[claim]!.find((choice) => covers(requests, choice.want));
      return (
        value !== undefined && (!earlier || valueOf(earlier.device.traits, attribute) === value)
      );
    });
  }

  /** Devices with one role are alike to every request, so if one leads nowhere, all of them do. */
  private roleOf(device: SimulatedDevice): string {
    const role = ensure(this.roles, device, () => {
      const { traits, users } = device;
      const matches = this.requests.map(({ wants }) => wants.map((one) => one.matches(traits)));
      const values = this.specs.map(({ constraints }) =>
        constraints.map(({ attribute }) => valueOf(traits, attribute)),
      );
      return JSON.stringify([matches, values, users > 0]);
    });
    return this.chosen.has(device) ? `${role}+` : role;
  }
}

function covers(requests: string[], { name }: Want): boolean {
  return (
    requests.length === 0 || requests.some((one) => one === name || name.startsWith(`${one}/`))
  );
}

/** The attribute's type and value. The driver's own attributes may be written without its domain. */
function valueOf({ driver, attributes = {} }: DeviceTraits, name: string): string | undefined {
  const short = name.startsWith(`${driver}/`) ? name.slice(driver.length + 1) : name;
  const key = [name, short].find((one) => Object.hasOwn(attributes, one));
  return key && JSON.stringify(attributes[key]);
}
