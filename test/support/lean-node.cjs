// Every Node process that a test starts loads this first. A worker or a command ends long before
// optimizing its code would pay off, so the optimizer is turned off for them. npm and tsc keep it.
if (/(cli\/main|bare-worker)\.js$/.test(process.argv[1] ?? '')) {
  process.getBuiltinModule('node:v8').setFlagsFromString('--no-opt');
}
