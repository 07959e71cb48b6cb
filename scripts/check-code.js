// Checks the types, and then lints. Working the types out is most of either job, so this does it
// once for both, where `tsc` and `eslint` would each do it.
import { ESLint } from 'eslint';
import ts from 'typescript';
import { LAYERS } from './import-rules.js';

function fail(message) {
  console.error(message);
  process.exitCode = 1;
}

function report(diagnostics) {
  if (diagnostics.length === 0) return;
  const host = ts.createCompilerHost({});
  const format = process.stderr.isTTY
    ? 'formatDiagnosticsWithColorAndContext'
    : 'formatDiagnostics';
  fail(ts[format](diagnostics, host));
}

function checkTypes() {
  const config = ts.getParsedCommandLineOfConfigFile(
    ts.sys.resolvePath('tsconfig.json'),
    { noEmit: true },
    { ...ts.sys, onUnRecoverableConfigFileDiagnostic: (diagnostic) => report([diagnostic]) },
  );
  const program = ts.createProgram({
    rootNames: config.fileNames,
    options: config.options,
    configFileParsingDiagnostics: config.errors,
  });
  report(ts.getPreEmitDiagnostics(program));
  return program;
}

async function lint(program) {
  const parserOptions = { projectService: false, programs: [program] };
  const files = Object.keys(LAYERS).map((folder) => `${folder}/**/*.ts`);
  const eslint = new ESLint({ overrideConfig: { files, languageOptions: { parserOptions } } });
  const results = await eslint.lintFiles('.');
  const text = await (await eslint.loadFormatter()).format(results);
  if (results.some(({ errorCount }) => errorCount > 0)) fail(text);
  else if (text) console.error(text);
}

await lint(checkTypes());
