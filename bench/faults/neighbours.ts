// What the others in the cluster do in every run: a person, a budget's owner, and GKE itself.
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../core/time.js';
import { Random } from '../planning/random.js';
import { STAGES, setBudget, type Stage } from './stages.js';
import type { Environment } from './faults.js';
import type { CallFault, Injector } from './injector.js';

export class Neighbours {
  private readonly random: Random;
  /** The stage in which each thing happens. */
  private readonly schedule: Record<'adds' | 'removes' | 'blocks' | 'upgrades', string>;

  /** @param injector The faults have another, so that both can be injected at one call. */
  constructor(
    private readonly environment: Environment,
    private readonly injector: Injector,
    seed: number,
  ) {
    const random = (this.random = new Random(seed * 100 + 99));
    const adds = random.pick(['growth', 'growth', 'rollout']);
    const names = STAGES.map(({ name }) => name);
    this.schedule = {
      adds,
      removes: random.pick(names.slice(names.indexOf(adds) + 1)),
      blocks: random.pick(['rollout', 'deletion']),
      upgrades: random.pick(names),
    };
  }

  /** Begins the stage, with whatever the neighbours do in it. */
  async begin(stage: Stage): Promise<void> {
    const { adds, removes, blocks, upgrades } = this.schedule;
    const { sandbox, cloud } = this.environment;
    if (stage.name === adds) this.addBesidePurchase(stage);
    const isBlocked = stage.name === blocks;
    if (isBlocked) await setBudget(sandbox.api, 0);
    await stage.begin(sandbox.api, cloud);
    if (isBlocked) this.environment.struck('a budget blocks', this.unblockLater(stage));
    else await stage.release?.(sandbox.api);
    if (stage.name === removes) this.soon('a person removes their machine', cloud.someoneRemoves);
    if (stage.name === upgrades && cloud.upgrade)
      this.soon('GKE upgrades the pools', cloud.upgrade);
  }

  /** A person adds a machine of our size, up to two seconds before or after our purchase. */
  private addBesidePurchase({ size = 0 }: Stage): void {
    const { random, environment } = this;
    const side = random.pick(['before', 'after']);
    const gap = random.pick([0, 0.3, 2]) * SECOND;
    const what = `a person adds our size just ${side} us`;
    const add = (): void => void environment.cloud.someoneAdds(size, random);
    const before: CallFault = async (pass) => {
      add();
      environment.struck(what);
      await sleep(gap);
      return pass();
    };
    const after: CallFault = (pass) =>
      pass().finally(() => environment.struck(what, sleep(gap).then(add)));
    if (side === 'before') this.injector.once('POST vpsienodes', before);
    else this.injector.once('cloud buy', after);
  }

  private async unblockLater(stage: Stage): Promise<void> {
    const { api } = this.environment.sandbox;
    await sleep(this.random.between(4, 10) * SECOND);
    await setBudget(api, 1);
    await stage.release?.(api);
  }

  private soon(what: string, action: () => Promise<void>): void {
    this.environment.struck(what, sleep(this.random.between(0, 2 * SECOND)).then(action));
  }
}
