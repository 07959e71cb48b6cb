// Jest's Node environment, without the costs that it adds to every file.
import { AsyncLocalStorage } from 'node:async_hooks';
import { cachedDataVersionTag } from 'node:v8';
import vm from 'node:vm';
import { TestEnvironment } from 'jest-environment-node';

// Date and the timers are left out, because fake timers replace them.
const GLOBALS = 'Array, Boolean, JSON, Map, Math, Number, Object, Promise, Set, String, Symbol';

// Each file brings an AsyncLocalStorage of Jest's. Node visits every one that was ever used, for
// each new promise, until it is disabled.
const storages = new Set();
const { run } = AsyncLocalStorage.prototype;
AsyncLocalStorage.prototype.run = function (...args) {
  storages.add(this);
  return run.apply(this, args);
};

// Jest compiles the same few hundred modules again for each file. V8's cache spares the parsing.
const compiled = new Map();

function compileWithCache(name, source, compile, cacheOf) {
  // Code from a cache may lack the callbacks that serve `import()` and `import.meta`.
  if (/\bimport[(.]/.test(source)) return compile({});
  // V8 refuses a cache that was made under other flags, and a worker changes some.
  const key = `${cachedDataVersionTag()} ${name}`;
  const known = compiled.get(key);
  if (known?.source === source) return compile({ cachedData: known.cachedData });
  const code = compile({ produceCachedData: true });
  compiled.set(key, { source, cachedData: cacheOf(code) });
  return code;
}

const { SourceTextModule, compileFunction } = vm;
vm.SourceTextModule = new Proxy(SourceTextModule, {
  construct: (_, [source, options]) =>
    compileWithCache(
      options?.identifier,
      source,
      (cache) => new SourceTextModule(source, { ...options, ...cache }),
      (module) => module.createCachedData(),
    ),
});
vm.compileFunction = (source, parameters, options) =>
  compileWithCache(
    `${options?.filename}(${parameters})`,
    source,
    (cache) => compileFunction(source, parameters, { ...options, ...cache }),
    (made) => made.cachedData,
  );

export default class extends TestEnvironment {
  async setup() {
    await super.setup();
    // A test runs in a `vm` context, where each use of a global calls out of compiled code.
    // Declaring the common globals as constants avoids that, which speeds up the planner's tests.
    vm.runInContext(`const { ${GLOBALS} } = globalThis;`, this.getVmContext());
  }

  async teardown() {
    await super.teardown();
    for (const storage of storages) storage.disable();
    storages.clear();
  }
}
