const { GOGC, GOMAXPROCS, NODE_OPTIONS } = process.env;

/** npm spends less CPU on an install when V8 has more room for young objects. */
export const LEAN_NPM = { NODE_OPTIONS: `${NODE_OPTIONS} --max-semi-space-size=64` };

/** What jest.config.js sets to save CPU, for a child whose environment is otherwise its own. */
export const LEAN_ENV = { GOGC, GOMAXPROCS, NODE_OPTIONS };
