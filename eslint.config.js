import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';

/** What each folder may import of ours; docs/architecture.md gives the reasons. */
const layers = {
  core: [],
  programs: [],
  workflows: ['core'],
  adapters: ['core', 'programs'],
  providers: ['core', 'adapters'],
  activities: ['core', 'adapters', 'providers'],
  workers: ['core', 'programs', 'workflows', 'adapters', 'providers', 'activities'],
  cli: ['core', 'programs', 'workflows', 'adapters', 'providers', 'activities', 'workers'],
  sandbox: ['core', 'programs'],
  bench: [
    'core',
    'programs',
    'workflows',
    'adapters',
    'providers',
    'activities',
    'workers',
    'cli',
    'sandbox',
  ],
};
const typesOnly = { workflows: ['activities'], cli: ['sandbox'] };
const bannedPackages = {
  core: [{ regex: '^(node:|@temporalio/|@kubernetes/)', message: 'core/ is pure: no I/O.' }],
  workflows: [
    {
      regex: '^(node:|zod|@kubernetes/|@temporalio/(client|worker|activity))',
      allowTypeImports: true,
      message: 'Workflows are deterministic and light: do this in an activity.',
    },
  ],
};

const importRules = Object.entries(layers).map(([folder, allowed]) => {
  const others = Object.keys(layers).filter((name) => ![folder, ...allowed].includes(name));
  const patterns = [...others, 'test'].map((other) => ({
    // A provider's own core/ is as pure as ours, so the features of one cloud may build on it.
    regex: `^(\\.\\./)+${other}/(?!\\w+/core/)`,
    allowTypeImports: typesOnly[folder]?.includes(other) ?? false,
    message: `${folder}/ may not import ${other}/.`,
  }));
  return {
    files: [`${folder}/**/*.ts`],
    rules: {
      '@typescript-eslint/no-restricted-imports': [
        'error',
        { patterns: [...patterns, ...(bannedPackages[folder] ?? [])] },
      ],
    },
  };
});

export default defineConfig(
  { ignores: ['dist', 'coverage'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: Object.keys(layers).map((folder) => `${folder}/**/*.ts`),
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
      eqeqeq: 'error',
    },
  },
  {
    files: ['test/**/*.ts'],
    extends: [ts.configs.recommended],
    languageOptions: { globals: globals.jest },
  },
  importRules,
  {
    files: ['core/**/*.ts', 'providers/*/core/**/*.ts'],
    rules: {
      'no-restricted-globals': ['error', 'process', 'performance', 'fetch', 'setTimeout', 'crypto'],
      'no-restricted-properties': [
        'error',
        { object: 'Date', property: 'now', message: 'Take the time as an argument.' },
        { object: 'Math', property: 'random', message: 'Take a seed as an argument.' },
      ],
      'no-restricted-syntax': [
        'error',
        {
          selector: 'NewExpression[callee.name="Date"][arguments.length=0]',
          message: 'Take the time as an argument.',
        },
      ],
    },
  },
);
