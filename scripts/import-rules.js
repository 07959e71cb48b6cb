// Which of our files may import which. ESLint applies this, and docs/architecture.md gives the reasons.
import { readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

const WORKERS = ['core', 'programs', 'workflows', 'adapters', 'providers', 'activities'];

/** The folders that each folder may import. */
export const LAYERS = {
  core: ['providers'],
  programs: [],
  workflows: ['core', 'providers'],
  adapters: ['core', 'programs'],
  providers: ['core', 'adapters'],
  activities: ['core', 'adapters', 'providers'],
  workers: WORKERS,
  simulator: ['core'],
  cli: [...WORKERS, 'workers', 'simulator'],
  sandbox: ['core', 'programs', 'providers'],
  bench: [...WORKERS, 'workers', 'cli', 'sandbox', 'simulator'],
};
const OTHER_KINDS = {
  workflows: { activities: ['type'] },
  cli: { sandbox: ['type', 'lazy'] },
};

/** The features of one cloud, which alone may reach into its provider's folder. */
const FEATURES_OF = {
  gke: /^(\w+\/gke-node-pools\/|core\/convert\/|workers\/google\.|sandbox\/)/,
  vpsie: /^(core\/migration\/|cli\/adopt\/|sandbox\/)/,
};

const PROVIDER_CORE = /^providers\/[^/]+\/core\//;
const PROVIDER_MODULE = /^providers\/[^/]+\/module\./;
const REGISTRY = /^providers\/registry\./;
const INTERFACE = /^providers\/provider\./;
/** These may load no code that does I/O. The sandbox must not share a client's mistakes. */
const PURE = [/^(core|workflows|sandbox)\//, PROVIDER_CORE, PROVIDER_MODULE, REGISTRY];

const { devDependencies } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url)));

/** Tests run in a checkout, so they would not notice a package that an installation lacks. */
function packageProblem(from, specifier, kind) {
  const [name] = /^(@[^/]+\/)?[^/]+/.exec(specifier);
  if (kind === 'type' || from.startsWith('bench/') || !(name in devDependencies)) return undefined;
  return `${name} is a development dependency, which an installation does not have.`;
}

const providerOf = (path) => /^providers\/([^/]+)\//.exec(path)?.[1];

/**
 * Why the import is not allowed, if it is not. Both paths start at the repository's root.
 *
 * @param {'value' | 'type' | 'lazy'} kind
 */
function importProblem(from, to, kind) {
  const [source] = from.split('/');
  const [target] = to.split('/');
  const isAllowed =
    source === target ||
    LAYERS[source].includes(target) ||
    OTHER_KINDS[source]?.[target]?.includes(kind);
  if (!isAllowed) return `${source}/ may not import ${target}/.`;
  if (source === 'providers' || target === 'providers') return providerProblem(from, to, kind);
  return undefined;
}

function providerProblem(from, to, kind) {
  const provider = providerOf(to);
  if (REGISTRY.test(from) && PROVIDER_MODULE.test(to)) return undefined;
  if (provider && provider !== providerOf(from) && !FEATURES_OF[provider]?.test(from)) {
    return `Only providers/${provider}/ and the features of that cloud may import its files.`;
  }
  const isPublic = REGISTRY.test(to) || INTERFACE.test(to);
  if (!from.startsWith('providers/') && !provider && !isPublic) {
    return 'Outside providers/, import providers/provider.ts or providers/registry.ts.';
  }
  if (PROVIDER_MODULE.test(from) && kind === 'lazy') return undefined;
  const isPureTarget = isPublic || to.startsWith('core/') || PROVIDER_CORE.test(to);
  if (PURE.some((pattern) => pattern.test(from)) && !isPureTarget) {
    return 'This file is pure, and may import only pure code.';
  }
  return undefined;
}

export const importRule = {
  create(context) {
    const file = relative(join(fileURLToPath(import.meta.url), '../..'), context.filename);
    const check = (node, kind) => {
      const specifier = node.source?.value;
      if (!specifier) return;
      const [from, to] = [file, join(dirname(file), specifier)].map((path) =>
        path.replaceAll(sep, '/'),
      );
      const message = specifier.startsWith('.')
        ? importProblem(from, to, kind)
        : packageProblem(from, specifier, kind);
      if (message) context.report({ node, message });
    };
    return {
      'ImportDeclaration, ExportNamedDeclaration, ExportAllDeclaration': (node) =>
        check(node, (node.importKind ?? node.exportKind) === 'type' ? 'type' : 'value'),
      ImportExpression: (node) => check(node, 'lazy'),
    };
  },
};
