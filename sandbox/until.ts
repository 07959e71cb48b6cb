import { setTimeout as sleep } from 'node:timers/promises';

/** A long wait polls less often, which leaves the CPU to the work that it waits for. */
const POLL_MS = { first: 50, growth: 1.25, longest: 350 };

/** Polls until `check` returns something truthy, and returns that. */
export async function until<T>(
  what: string,
  check: () => T | Promise<T>,
  timeoutMs = 90_000,
): Promise<NonNullable<Exclude<T, false>>> {
  const deadline = Date.now() + timeoutMs;
  for (let pause = POLL_MS.first; ; pause = Math.min(pause * POLL_MS.growth, POLL_MS.longest)) {
    const result = await check();
    if (result) return result as NonNullable<Exclude<T, false>>;
    if (Date.now() > deadline) throw new Error(`Waited ${timeoutMs / 1000} s in vain for ${what}`);
    await sleep(pause);
  }
}
