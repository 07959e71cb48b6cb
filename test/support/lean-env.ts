const { GOGC, GOMAXPROCS, NODE_OPTIONS } = process.env;

/** What jest.config.js sets to save CPU, for a child whose environment is otherwise its own. */
export const LEAN_ENV = { GOGC, GOMAXPROCS, NODE_OPTIONS };
