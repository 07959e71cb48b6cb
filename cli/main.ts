#!/usr/bin/env node
import { UserError } from '../core/errors.js';
import { runProgram } from './program.js';
import { sandboxCommand } from './sandbox.js';

await runProgram(
  () => Promise.reject(new UserError('This build has no feature to run.')),
  [sandboxCommand()],
);
