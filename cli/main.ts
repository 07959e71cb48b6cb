#!/usr/bin/env node
import { FEATURES } from '../workers/features.js';
import { explainCommand } from './explain.js';
import { planCommand } from './plan.js';
import { runProgram } from './program.js';
import { sandboxCommand } from './sandbox.js';

await runProgram(FEATURES, [planCommand(), explainCommand(), sandboxCommand()]);
