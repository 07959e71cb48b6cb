import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../core/time.js';
import { monotonicNow } from '../../adapters/clock.js';

export interface Member<T> {
  item: T;
  resolve(): void;
  reject(error: unknown): void;
}

const TICK = 20;
const WAIT_FOR_NEXT = SECOND / 2;
const WAIT_FOR_ALL = 3 * SECOND;
/** Google's limit on the instances of one call. */
const LARGEST = 1000;

/** Gathers the calls that machines make one by one, so that a burst is one call to Google. */
export class Batches<T> {
  private readonly open = new Map<string, Member<T>[]>();

  /**
   * @param send May resolve or reject single members. The rest get the outcome of the whole call.
   * @param isComplete Whether nobody else is expected.
   */
  constructor(
    private readonly send: (members: Member<T>[]) => Promise<void>,
    private readonly isComplete: (items: T[]) => boolean,
  ) {}

  add(key: string, item: T): Promise<void> {
    return new Promise((resolve, reject) => {
      const member = { item, resolve, reject };
      const members = this.open.get(key);
      if (members && members.length < LARGEST) members.push(member);
      else void this.gather(key, [member]);
    });
  }

  private async gather(key: string, members: Member<T>[]): Promise<void> {
    this.open.set(key, members);
    const began = monotonicNow();
    let count = 0;
    let grewAt = began;
    do {
      if (members.length > count) grewAt = monotonicNow();
      count = members.length;
      await sleep(TICK);
    } while (
      (members.length > count || monotonicNow() < grewAt + WAIT_FOR_NEXT) &&
      monotonicNow() < began + WAIT_FOR_ALL &&
      !this.isComplete(members.map(({ item }) => item))
    );
    if (this.open.get(key) === members) this.open.delete(key);
    await this.send(members).then(
      () => members.forEach((member) => member.resolve()),
      (error: unknown) => members.forEach((member) => member.reject(error)),
    );
  }
}

/** The members whose last check passes. The others are rejected with its error. */
export async function committed<T>(
  members: Member<T>[],
  commit: (item: T) => Promise<void>,
): Promise<Member<T>[]> {
  const passes = async (member: Member<T>): Promise<Member<T>[]> => {
    try {
      await commit(member.item);
      return [member];
    } catch (error) {
      member.reject(error);
      return [];
    }
  };
  return (await Promise.all(members.map(passes))).flat();
}
