#!/usr/bin/env node
import type { StartFeature } from '../workers/feature.js';
import { explainCommand } from './explain.js';
import { planCommand } from './plan.js';
import { runProgram } from './program.js';
import { sandboxCommand } from './sandbox.js';

const nodeScaling: StartFeature = async (context) =>
  (await import('../workers/node-scaling/index.js')).startNodeScaling(context);

await runProgram(nodeScaling, [planCommand(), explainCommand(), sandboxCommand()]);
