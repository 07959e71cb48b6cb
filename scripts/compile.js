// Turns the source into JavaScript in `dist`. SWC does it in a tenth of the time that `tsc` takes,
// because it only removes the types. `npm run check` checks them.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { transformSync } from '@swc/core';

const { compilerOptions, include } = JSON.parse(readFileSync('tsconfig.json', 'utf8'));
const { outDir, target, verbatimModuleSyntax } = compilerOptions;

function compile(source) {
  const output = join(outDir, source.replace(/\.ts$/, '.js'));
  const { code, map } = transformSync(readFileSync(source, 'utf8'), {
    filename: source,
    swcrc: false,
    jsc: { target, parser: { syntax: 'typescript' }, transform: { verbatimModuleSyntax } },
    sourceMaps: true,
    sourceFileName: relative(dirname(output), source),
    inlineSourcesContent: false,
  });
  mkdirSync(dirname(output), { recursive: true });
  writeFileSync(output, `${code}//# sourceMappingURL=${basename(output)}.map\n`);
  writeFileSync(`${output}.map`, map);
}

include
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)))
  .filter((file) => file.endsWith('.ts'))
  .forEach(compile);
