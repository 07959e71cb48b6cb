import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';
import { importRule, LAYERS } from './scripts/import-rules.js';

const SOURCE = Object.keys(LAYERS).map((folder) => `${folder}/**/*.ts`);
const PROVIDER_MODULES = ['providers/registry.ts', 'providers/*/module.ts'];
const PURE = ['{core,simulator}/**/*.ts', 'providers/*/core/**/*.ts', ...PROVIDER_MODULES];

const banPackages = (pattern) => ({
  '@typescript-eslint/no-restricted-imports': ['error', { patterns: [pattern] }],
});

export default defineConfig(
  { ignores: ['dist', 'coverage'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: SOURCE,
    plugins: { local: { rules: { imports: importRule } } },
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
      eqeqeq: 'error',
      'local/imports': 'error',
    },
  },
  {
    files: ['test/**/*.ts'],
    extends: [ts.configs.recommended],
    languageOptions: { globals: globals.jest },
  },
  {
    files: ['workflows/**/*.ts'],
    rules: banPackages({
      regex: '^(node:|zod|@kubernetes/|@temporalio/(client|worker|activity))',
      allowTypeImports: true,
      message: 'Workflows are deterministic and light: do this in an activity.',
    }),
  },
  {
    files: PURE,
    rules: {
      ...banPackages({
        regex: '^(node:|@temporalio/|@kubernetes/)',
        message: 'This file is pure: no I/O.',
      }),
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
  {
    files: PROVIDER_MODULES,
    rules: banPackages({ regex: '^[^.]', message: 'Workflows load this file: import no package.' }),
  },
);
