// What the others in the cluster do in every run: a person, a budget's owner, and GKE itself.
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../core/time.js';
import { Random } from '../planning/random.js';
import { ACTS, setBudget, type Act } from './acts.js';
import type { Battlefield } from './faults.js';
import type { Answer } from './tap.js';
import type { Harm, Tripwires } from './tripwires.js';

/** The act in which each thing happens. */
interface Schedule {
  adds: string;
  removes: string;
  blocks: string;
  upgrades: string;
}

export class Neighbours {
  private readonly random: Random;
  private readonly schedule: Schedule;

  /** @param tripwires Apart from the faults', so that both can strike at one call. */
  constructor(
    private readonly field: Battlefield,
    private readonly tripwires: Tripwires<Answer | undefined>,
    seed: number,
  ) {
    const random = (this.random = new Random(seed * 100 + 99));
    const adds = random.pick(['growth', 'growth', 'rollout']);
    const names = ACTS.map(({ name }) => name);
    this.schedule = {
      adds,
      removes: random.pick(names.slice(names.indexOf(adds) + 1)),
      blocks: random.pick(['rollout', 'deletion']),
      upgrades: random.pick(names),
    };
  }

  /** Begins the act, with whatever the neighbours do in it. */
  async begin(act: Act): Promise<void> {
    const { adds, removes, blocks, upgrades } = this.schedule;
    const { sandbox, cloud } = this.field;
    if (act.name === adds) this.addBesidePurchase(act);
    const isBlocked = act.name === blocks;
    if (isBlocked) await setBudget(sandbox.api, 0);
    await act.begin(sandbox.api, cloud);
    if (isBlocked) this.field.struck('a budget blocks', this.unblockLater(act));
    else await act.release?.(sandbox.api);
    if (act.name === removes) this.soon('a person removes their machine', cloud.someoneRemoves);
    if (act.name === upgrades && cloud.upgrade) this.soon('GKE upgrades the pools', cloud.upgrade);
  }

  /** The same size as ours, up to two seconds before or after our call. */
  private addBesidePurchase({ size = 0 }: Act): void {
    const { random, field } = this;
    const [side, gap] = [random.pick(['before', 'after']), random.pick([0, 0.3, 2]) * SECOND];
    const what = `a person adds our size just ${side} us`;
    const add = (): void => void field.cloud.someoneAdds(size, random);
    const before: Harm<Answer | undefined> = async (pass) => {
      add();
      field.struck(what);
      await sleep(gap);
      return pass();
    };
    const after: Harm<Answer | undefined> = (pass) =>
      pass().finally(() => field.struck(what, sleep(gap).then(add)));
    if (side === 'before')
      this.tripwires.set({ at: (call) => call === 'POST vpsienodes', harm: () => before });
    else this.tripwires.set({ at: (call) => call === 'cloud buy', harm: () => after });
  }

  private async unblockLater(act: Act): Promise<void> {
    const { api } = this.field.sandbox;
    await sleep(this.random.between(4, 10) * SECOND);
    await setBudget(api, 1);
    await act.release?.(api);
  }

  private soon(what: string, action: () => Promise<void>): void {
    this.field.struck(what, sleep(this.random.between(0, 2 * SECOND)).then(action));
  }
}
