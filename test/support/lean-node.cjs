// Every Node process that a test starts loads this first. A worker or a command ends long before
// optimizing its code would pay off, so the optimizer is turned off for them. npm keeps it.
if (/(cli\/main\.js|bare-worker\.js|bin\/vpsie-autoscaler)$/.test(process.argv[1] ?? '')) {
  process.getBuiltinModule('node:v8').setFlagsFromString('--no-opt');
}

// Temporal's workflow thread takes a stack trace for every promise, at about half of its CPU time.
// Only the `__stack_trace` query reads them, which no test makes.
if (!process.getBuiltinModule('node:worker_threads').isMainThread) {
  process.getBuiltinModule('node:v8').promiseHooks = { createHook: () => () => {} };
}
