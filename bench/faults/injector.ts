// Names each call that a worker makes, and injects a fault at a chosen one.
import type { Answer, Call } from './proxy.js';

/** Sends a call on. Without an answer, the worker's connection is cut. */
type Pass = () => Promise<Answer | undefined>;

/** A fault that is injected at a call: before `pass`, after it, or in its place. */
export type CallFault = (pass: Pass) => Promise<Answer | undefined>;

interface Injection {
  /** Matches the call's name, such as `cloud buy` or `PUT nodes`. */
  at: (name: string) => boolean;
  /** How many such calls go by unharmed first. */
  skip: number;
  times: number;
  fault: () => CallFault;
}

export class Injector {
  private injections: Injection[] = [];

  set(injection: Pick<Injection, 'at' | 'fault'> & Partial<Injection>): void {
    this.injections.push({ skip: 0, times: 1, ...injection });
  }

  /** Injects the fault once, at a call of that name. */
  once(name: string, fault: CallFault, skip = 0): void {
    this.set({ at: (each) => each === name, skip, fault: () => fault });
  }

  clear(): void {
    this.injections = [];
  }

  intercept(name: string, pass: Pass): Promise<Answer | undefined> {
    const due = this.injections.find((each) => each.times > 0 && each.at(name) && each.skip-- <= 0);
    if (!due) return pass();
    due.times--;
    return due.fault()(pass);
  }
}

/** As `PUT vpsienodes/status`. */
export function nameKubeCall({ method, url }: Call): string {
  const path = url.pathname.replace(/^\/(api|apis\/[^/]+)\/[^/]+\/(namespaces\/[^/]+\/)?/, '');
  const [plural, , subresource] = path.split('/');
  return `${method} ${plural}${subresource ? `/${subresource}` : ''}`;
}
