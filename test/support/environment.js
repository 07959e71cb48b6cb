// Jest runs a test file in a `vm` context, where each use of a global calls out of compiled code.
// Declaring the common globals as constants avoids that, which speeds up the planner's tests.
import { runInContext } from 'node:vm';
import { TestEnvironment } from 'jest-environment-node';

// Date and the timers are left out, because fake timers replace them.
const GLOBALS = 'Array, Boolean, JSON, Map, Math, Number, Object, Promise, Set, String, Symbol';

export default class extends TestEnvironment {
  async setup() {
    await super.setup();
    runInContext(`const { ${GLOBALS} } = globalThis;`, this.getVmContext());
  }
}
