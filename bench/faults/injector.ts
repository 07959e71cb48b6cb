// Names each call that a worker makes, and injects a fault at a chosen one.
import type { Answer, Call } from './proxy.js';

/** A fault that is injected at a call: before `pass`, after it, or in its place. */
export type CallFault<Passed = Answer> = (
  pass: () => Promise<Passed>,
) => Promise<Answer | undefined>;

interface Injection<Passed> {
  /** Matches the call's name, such as `cloud buy` or `PUT nodes`. */
  at: (name: string) => boolean;
  /** How many such calls go by unharmed first. */
  skip: number;
  times: number;
  fault: (name: string) => CallFault<Passed>;
}

/** `Passed` is the result of sending a call on. It may be undefined if another injector lies behind. */
export class Injector<Passed extends Answer | undefined = Answer> {
  private wires: Injection<Passed>[] = [];

  set(wire: Pick<Injection<Passed>, 'at' | 'fault'> & Partial<Injection<Passed>>): void {
    this.wires.push({ skip: 0, times: 1, ...wire });
  }

  clear(): void {
    this.wires = [];
  }

  intercept(name: string, pass: () => Promise<Passed>): Promise<Answer | undefined> {
    const wire = this.wires.find((each) => each.times > 0 && each.at(name) && each.skip-- <= 0);
    if (!wire) return pass();
    wire.times--;
    return wire.fault(name)(pass);
  }
}

/** As `PUT vpsienodes/status`. */
export function nameKubeCall({ method, url }: Call): string {
  const path = url.pathname.replace(/^\/(api|apis\/[^/]+)\/[^/]+\/(namespaces\/[^/]+\/)?/, '');
  const [plural, , subresource] = path.split('/');
  return `${method} ${plural}${subresource ? `/${subresource}` : ''}`;
}
