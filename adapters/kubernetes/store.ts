import { isSameJson } from '../../core/json.js';
import type { KubeObject, ObjectMeta } from '../../core/api/object.js';
import { isStatus, unlessStatus, type KubeClient } from './client.js';
import type { ObjectAddress, ResourceType } from './paths.js';

export interface Target extends ObjectAddress {
  /** When given, an object of the same name with another UID counts as missing. */
  uid?: string;
}

/** The object before and after. `changed` is false when the edit declined or made no difference. */
export interface Edited<T> {
  before: T;
  after: T;
  changed: boolean;
}

/** Returns undefined to leave the object as it is. */
type Edit<T, Result = T> = (current: T) => Result | undefined;

interface StoreOptions {
  /**
   * Clears `managedFields` at each edit, after which the API server stops keeping them. That halves
   * its work for a write. Only for objects that nobody applies.
   */
  untracked?: boolean;
}

const MOST_CONFLICTS = 8;
const NO_MANAGED_FIELDS = { managedFields: [{}] } as Partial<ObjectMeta>;

/**
 * Reads and compare-and-swap edits of one type of object, straight from the API server. An edit is
 * a function of the current object, and runs again if someone else wrote first. All resolve to
 * undefined when the object is gone.
 */
export class Store<T extends KubeObject & { status?: object }> {
  constructor(
    private readonly kube: KubeClient,
    private readonly type: ResourceType,
    private readonly options: StoreOptions = {},
  ) {}

  async read(target: Target): Promise<T | undefined> {
    const object = await this.kube.get<T>(this.type, target);
    return target.uid === undefined || object?.metadata.uid === target.uid ? object : undefined;
  }

  /** Edits the metadata and the spec. `known` is a recent copy, which saves the first read. */
  edit(target: Target, edit: Edit<T>, known?: T): Promise<Edited<T> | undefined> {
    return this.swap(target, edit, {}, known);
  }

  editStatus(
    target: Target,
    edit: Edit<T, T['status']>,
    known?: T,
  ): Promise<Edited<T> | undefined> {
    const withStatus: Edit<T> = (current) => {
      const status = edit(current);
      return status && { ...current, status };
    };
    return this.swap(target, withStatus, { subresource: 'status' }, known);
  }

  async removeFinalizer(
    target: Target,
    finalizer: string,
    onlyIf: (current: T) => boolean = () => true,
  ): Promise<void> {
    await this.edit(target, (current) => {
      const finalizers = current.metadata.finalizers?.filter((name) => name !== finalizer);
      return onlyIf(current) ? withMetadata(current, { finalizers }) : undefined;
    });
  }

  /** Leaves alone an object with another UID and, given a version, one that has changed since. */
  async delete(target: Target, resourceVersion?: string): Promise<void> {
    const preconditions = { uid: target.uid, resourceVersion };
    await unlessStatus(this.kube.delete(this.type, target, preconditions), 409);
  }

  private async swap(
    target: Target,
    edit: Edit<T>,
    options: { subresource?: string },
    known?: T,
  ): Promise<Edited<T> | undefined> {
    for (let conflicts = 0; ; conflicts++) {
      const before = (conflicts === 0 ? known : undefined) ?? (await this.read(target));
      if (!before) return undefined;
      const wanted = edit(before);
      if (!wanted || isSameJson(wanted, before)) return { before, after: before, changed: false };
      try {
        const sent = this.options.untracked ? withMetadata(wanted, NO_MANAGED_FIELDS) : wanted;
        const after = await this.kube.replace<T>(this.type, sent, options);
        return { before, after, changed: true };
      } catch (error) {
        if (isStatus(error, 404)) return undefined;
        if (!isStatus(error, 409) || conflicts === MOST_CONFLICTS) throw error;
      }
    }
  }
}

export function withMetadata<T extends KubeObject>(object: T, changes: Partial<ObjectMeta>): T {
  return { ...object, metadata: { ...object.metadata, ...changes } };
}

/** Undefined if it has the finalizer already, or is being deleted and so can take none. */
export function withFinalizer<T extends KubeObject>(object: T, name: string): T | undefined {
  const { finalizers = [], deletionTimestamp } = object.metadata;
  if (deletionTimestamp || finalizers.includes(name)) return undefined;
  return withMetadata(object, { finalizers: [...finalizers, name] });
}
