// Chooses devices for all of a pod's claims together, as kube-scheduler does: the first choice that
// works, going back on earlier choices where a later request cannot be met.
import { ensure, memoized, tally } from '../collections.js';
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

interface Candidates {
  at(place: number): SimulatedDevice | undefined;
  all(): SimulatedDevice[];
}

/** The search gives up after trying so many devices, which takes tens of milliseconds. */
const MOST_STEPS = 100_000;
/** No ordinary search takes more steps than this. */
const USUAL_STEPS = 1000;
/** How many steps beyond that the same claims may take over all nodes, so that they cannot hold up a plan. */
const MOST_STEPS_IN_ALL = 10 * MOST_STEPS;
/** Passing over a device costs this share of a step. */
const GLANCE = 0.02;

const TOO_COMPLEX = {
  error: 'the search for a choice of devices takes too long',
  isTooComplex: true,
};

/** A compiled spec lasts for one simulation, and so do these sums. They are kept by the claims' ids. */
const stepsSpentWith = memoized<CompiledSpec, Map<string, number>>(() => new Map());

export function allocate(specs: CompiledSpec[], reach: Reach): Allocation {
  if (!specs[0]) return { choices: [] };
  const spent = stepsSpentWith(specs[0]);
  const key = specs.map(({ id }) => id).join();
  if ((spent.get(key) ?? 0) > MOST_STEPS_IN_ALL) return TOO_COMPLEX;
  const search = new Search(specs, reach);
  const isFound = search.run();
  tally(spent, key, Math.max(MOST_STEPS - search.stepsLeft - USUAL_STEPS, 0));
  if (isFound) return { choices: search.choices };
  return search.stepsLeft > 0 ? { error: search.error } : TOO_COMPLEX;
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
      if (want.count === 'All' && this.reach.isPartial) continue;
      const candidates = this.candidatesFor(request, want);
      const count = want.count === 'All' ? candidates.all().length : want.count;
      const room = MOST_DEVICES_IN_CLAIM - this.choices[request.claim]!.length;
      this.stepsLeft--;
      if (count > 0 && count <= room && this.pick(at, want, candidates, 0, count)) return true;
      // Before it gives a request up, the scheduler has evaluated its selectors on every candidate.
      for (const device of candidates.all()) this.isMatch(device, want);
      this.stepsLeft -= GLANCE * candidates.all().length;
    }
    return false;
  }

  /** The devices that the request may match. A pool can be large, so they are found as needed. */
  private candidatesFor(request: Request, want: Want): Candidates {
    const { devices } = this.reach;
    const found: SimulatedDevice[] = [];
    let seen = 0;
    const at = (place: number): SimulatedDevice | undefined => {
      while (found.length <= place && seen < devices.length) {
        const device = devices[seen++]!;
        this.stepsLeft -= GLANCE;
        const isOpen = want.count === 'All' || this.isFree(device, request, want);
        if (isOpen && want.matches(device.traits) !== false) found.push(device);
      }
      return found[place];
    };
    const all = (): SimulatedDevice[] => {
      at(devices.length);
      return found;
    };
    return { at, all };
  }

  /** Picks `count` of the candidates from `first` on, and then meets the next request. */
  private pick(
    at: number,
    want: Want,
    candidates: Candidates,
    first: number,
    count: number,
  ): boolean {
    if (count === 0) return this.meet(at + 1);
    const request = this.requests[at]!;
    const choices = this.choices[request.claim]!;
    let failedRoles: Set<string> | undefined;
    for (let next = first; candidates.at(next + count - 1) && !this.isOver; next++) {
      const device = candidates.at(next)!;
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
