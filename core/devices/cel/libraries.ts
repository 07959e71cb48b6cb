// The two libraries take several megabytes on each thread, so they are loaded at the first selector.
// A plan is synchronous, which rules out `import()`.
import type * as Cel from '@marcbachmann/cel-js';
import type * as Re2 from 're2js';

function load(name: string): unknown {
  // eslint-disable-next-line no-restricted-globals -- Loading code does not make a plan impure.
  return process.getBuiltinModule('module').createRequire(import.meta.url)(name);
}

let cel: typeof Cel | undefined;
let re2: typeof Re2 | undefined;

export function celLibrary(): typeof Cel {
  return (cel ??= load('@marcbachmann/cel-js') as typeof Cel);
}

export function re2Library(): typeof Re2 {
  return (re2 ??= load('re2js') as typeof Re2);
}

/** Ends the evaluation of a selector, unless `||` or `&&` decides without the failed side. */
export function fail(message: string): never {
  throw new (celLibrary().EvaluationError)(message);
}
