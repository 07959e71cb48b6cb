#!/usr/bin/env node
import { FEATURES } from '../workers/features.js';
import { adoptCommand } from './adopt/command.js';
import { convertCommand } from './convert.js';
import { doctorCommand } from './doctor/command.js';
import { dryRunReportCommand } from './dry-run-report.js';
import { explainCommand } from './explain/command.js';
import { handBackCommand } from './hand-back/command.js';
import { historyCommand } from './history/command.js';
import { offeringsCommand } from './offerings/command.js';
import { planCommand } from './plan.js';
import { runProgram } from './program.js';
import { releaseCommand } from './release.js';
import { sandboxCommand } from './sandbox.js';
import { savingsCommand } from './savings/command.js';
import { simulateCommand } from './simulate/command.js';
import { statusCommand } from './status/command.js';
import { pauseCommand, resizeCommand, resumeCommand } from './steer/commands.js';

await runProgram(FEATURES, [
  statusCommand(),
  planCommand(),
  explainCommand(),
  historyCommand(),
  savingsCommand(),
  simulateCommand(),
  offeringsCommand(),
  pauseCommand(),
  resumeCommand(),
  resizeCommand(),
  dryRunReportCommand(),
  adoptCommand(),
  handBackCommand(),
  convertCommand(),
  doctorCommand(FEATURES),
  releaseCommand(),
  sandboxCommand(),
]);
