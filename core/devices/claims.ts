// Follows pods' resourceClaims to their claims, templates and classes.
import { ensure, minBy, sumOf } from '../collections.js';
import { digest } from '../digest.js';
import type { Pod } from '../scheduling/pod.js';
import type { ClaimReference } from '../scheduling/shape.js';
import { shortened, withoutControls } from '../text.js';
import { Selector, type Match } from './cel/selector.js';
import type { Alternative, ClaimSpec, DeviceClass, DeviceTraits } from './objects.js';
import type { ResourceClaim, ResourceClaimTemplate, ResourceSlice } from './objects.js';

/** The parts of a `Cluster` that are about devices. */
export interface DeviceObjects {
  deviceClasses: DeviceClass[];
  resourceSlices: ResourceSlice[];
  resourceClaims: ResourceClaim[];
  resourceClaimTemplates: ResourceClaimTemplate[];
}

/** Why no node at all can serve a pod's claims. */
export interface DeviceProblem {
  /** With `Unsupported`, the pod may well run, but it uses a feature that we do not model. */
  code: 'DeviceClaimUnavailable' | 'DeviceSelector' | 'Unsupported';
  reason: string;
}

/** An alternative, with its class looked up. */
export interface Want extends Alternative {
  /** Wants with the same class and selectors share this function. */
  matches: (device: DeviceTraits) => Match;
}

export interface CompiledSpec {
  id: string;
  /** For each request, its alternatives in order. */
  requests: Want[][];
  constraints: ClaimSpec['constraints'];
  /** The text completes "its claim ...". */
  problem?: DeviceProblem;
}

export interface NeededClaim {
  spec: CompiledSpec;
  /** The key of a claim that outlasts an eviction, or has its devices already. Other pods may share it. */
  shared?: string;
}

/** What the pods of one class claim. A template's claim is made anew for every pod. */
export interface DeviceNeeds {
  /** A digest of the claims' specs. */
  id: string;
  claims: NeededClaim[];
  /** The fewest devices that would meet them. */
  fewest: number;
  problem?: DeviceProblem;
}

export const MOST_DEVICES_IN_CLAIM = 32;

export function toNeeds(claims: NeededClaim[]): DeviceNeeds {
  const id = digest(claims.map(({ spec }) => spec.id).join());
  return { id, claims, fewest: sumOf(claims, ({ spec }) => fewestFor(spec.requests)) };
}

export function sharedClaimsOf(needs: DeviceNeeds | undefined): string[] {
  return needs?.claims.flatMap(({ shared }) => shared ?? []) ?? [];
}

export class DeviceClaims {
  private readonly claims: Map<string, ResourceClaim>;
  private readonly templates: Map<string, ResourceClaimTemplate>;
  private readonly specs = new Map<string, CompiledSpec>();
  private readonly selectors = new Map<string, Selector>();
  private readonly matchers = new Map<string, Want['matches']>();

  constructor(private readonly objects: DeviceObjects) {
    this.claims = new Map(objects.resourceClaims.map((claim) => [claim.key, claim]));
    this.templates = new Map(objects.resourceClaimTemplates.map((one) => [one.key, one]));
  }

  /** For a pod that has a node, what the pod that replaces it would claim. */
  needsOf(pod: Pod): DeviceNeeds {
    const claims: NeededClaim[] = [];
    let problem: DeviceProblem | undefined;
    for (const reference of pod.shape.resourceClaims ?? []) {
      const source = this.sourceOf(pod, reference);
      const kind = reference.template ? 'ResourceClaimTemplate' : 'ResourceClaim';
      const subject = `its ${kind} ${pod.namespace}/${reference.template ?? reference.claim ?? reference.name}`;
      if (!source) {
        problem ??= unavailable(`${subject} does not exist`);
        continue;
      }
      const spec = this.compile(source.spec);
      const isFixed = !reference.template || this.isBeingBound(pod, reference);
      const shared = isFixed ? source.key : undefined;
      if (shared && this.claims.get(shared)!.deleting) {
        problem ??= unavailable(`${subject} is being deleted`);
      }
      problem ??= spec.problem && { ...spec.problem, reason: `${subject} ${spec.problem.reason}` };
      if (!shared || !claims.some((other) => other.shared === shared))
        claims.push({ spec, shared });
    }
    return { ...toNeeds(claims), problem };
  }

  /** The ResourceClaims that exist for this very pod. */
  claimsOf(pod: Pod): ResourceClaim[] {
    return (pod.shape.resourceClaims ?? []).flatMap((one) => this.claimFor(pod, one) ?? []);
  }

  /** The scheduler does not try such a pod, and so never marks it Unschedulable. */
  lacksClaim(pod: Pod): boolean {
    return (pod.shape.resourceClaims ?? []).some((reference) => {
      const claim = this.claimFor(pod, reference);
      return claim ? claim.deleting : !this.sourceOf(pod, reference);
    });
  }

  /** In words, the feature by which a class offers its devices as this extended resource. */
  featureBehind(resource: string): string | undefined {
    const owner = this.objects.deviceClasses.find((one) => one.extendedResourceName === resource);
    return owner && `the extendedResourceName of DeviceClass ${owner.name}`;
  }

  private compile(spec: ClaimSpec): CompiledSpec {
    return ensure(this.specs, spec.id, () => {
      const requests = spec.requests.map(({ alternatives }) =>
        alternatives.map((one) => ({ ...one, matches: this.matcherFor(one) })),
      );
      const { id, constraints } = spec;
      return { id, requests, constraints, problem: this.problemOf(spec) };
    });
  }

  private claimFor(pod: Pod, { name, claim }: ClaimReference): ResourceClaim | undefined {
    const own = claim ?? pod.generatedClaims?.find((made) => made.name === name)?.claim;
    return own === undefined ? undefined : this.claims.get(`${pod.namespace}/${own}`);
  }

  /** The scheduler allocates a claim just before it binds the pod, which must not look for more devices. */
  private isBeingBound(pod: Pod, reference: ClaimReference): boolean {
    const claim = pod.nodeName ? undefined : this.claimFor(pod, reference);
    return claim?.allocation !== undefined && claim.reservedFor.every((key) => key === pod.key);
  }

  /** A pending pod keeps the claim that was made for it, whatever has become of the template. */
  private sourceOf(pod: Pod, reference: ClaimReference): ResourceClaimTemplate | undefined {
    const { template } = reference;
    const made = template && pod.nodeName ? undefined : this.claimFor(pod, reference);
    return made ?? (template ? this.templates.get(`${pod.namespace}/${template}`) : undefined);
  }

  private problemOf({ requests, unmodelled }: ClaimSpec): DeviceProblem | undefined {
    if (unmodelled)
      return { code: 'Unsupported', reason: `uses ${unmodelled}, which is not modelled` };
    for (const want of requests.flatMap(({ alternatives }) => alternatives)) {
      if (!this.classOf(want)) {
        return unavailable(`names the DeviceClass ${want.className}, which does not exist`);
      }
      for (const { selector, label } of this.selectorsOf(want)) {
        if (selector.problem)
          return {
            code: 'DeviceSelector',
            reason: `cannot be allocated: ${label} ${selector.problem}`,
          };
      }
    }
    const fewest = fewestFor(requests.map(({ alternatives }) => alternatives));
    if (fewest <= MOST_DEVICES_IN_CLAIM) return undefined;
    return unavailable(
      `asks for ${fewest} devices, and a claim holds ${MOST_DEVICES_IN_CLAIM} at most`,
    );
  }

  private classOf({ className }: Alternative): DeviceClass | undefined {
    return this.objects.deviceClasses.find(({ name }) => name === className);
  }

  /** The class's selectors come first, and keep the request's from other drivers' devices. */
  private selectorsOf(want: Alternative): { selector: Selector; label: string }[] {
    const labelled = (
      expression: string,
      owner: string,
    ): { selector: Selector; label: string } => ({
      selector: ensure(this.selectors, expression, () => new Selector(expression)),
      label: `the selector ${JSON.stringify(withoutControls(shortened(expression)))}${owner}`,
    });
    const ofClass = this.classOf(want)?.selectors ?? [];
    return [
      ...ofClass.map((expression) => labelled(expression, ` of DeviceClass ${want.className}`)),
      ...want.selectors.map((expression) => labelled(expression, '')),
    ];
  }

  private matcherFor(want: Alternative): Want['matches'] {
    return ensure(this.matchers, JSON.stringify([want.className, want.selectors]), () => {
      const selectors = this.selectorsOf(want);
      return (device) => {
        for (const { selector, label } of selectors) {
          const match = selector.matches(device);
          if (match !== true) return match && { error: `${label} ${match.error}` };
        }
        return true;
      };
    });
  }
}

function unavailable(reason: string): DeviceProblem {
  return { code: 'DeviceClaimUnavailable', reason };
}

/** `All` needs at least one device. */
function fewestFor(requests: Alternative[][]): number {
  return sumOf(requests, (alternatives) => {
    const counts = alternatives.map(({ count }) => (count === 'All' ? 1 : count));
    return minBy(counts, Number) ?? 0;
  });
}
