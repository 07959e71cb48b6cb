// Runs on its own thread, so that a long plan never holds up health checks or heartbeats.
import { parentPort } from 'node:worker_threads';
import { planOpenings } from '../../core/planning/purchases/opening.js';
import { planPurchases } from '../../core/planning/purchases/plan-purchases.js';
import { nextDrainStep } from '../../core/planning/removals/drain-step.js';
import { planRemovals } from '../../core/planning/removals/plan-removals.js';

const questions = { planPurchases, planOpenings, planRemovals, nextDrainStep };

export type Questions = typeof questions;

export interface Question {
  id: number;
  name: keyof Questions;
  input: never;
}

export interface Answer {
  id: number;
  result?: unknown;
  error?: Error;
}

parentPort?.on('message', ({ id, name, input }: Question) => {
  try {
    parentPort?.postMessage({ id, result: questions[name](input) });
  } catch (error) {
    parentPort?.postMessage({ id, error });
  }
});
