import Table from 'cli-table3';
import { createLogUpdate } from 'log-update';
import type { Snapshot } from './snapshot.js';

export interface Display {
  /** Leaves the last snapshot on the screen, and starts a new one under this title. */
  heading(title: string): void;
  show(state: Snapshot): void;
  close(): void;
}

/** A table that is redrawn in a terminal; elsewhere, a line for each change. */
export function createDisplay(output: NodeJS.WriteStream): Display {
  return output.isTTY ? liveTable(output) : plainLines(output);
}

function liveTable(output: NodeJS.WriteStream): Display {
  const redraw = createLogUpdate(output, { showCursor: true });
  return {
    heading(title) {
      redraw.done();
      output.write(`\n${title}\n`);
    },
    show: (state) =>
      redraw(state.machines.length ? `${tableOf(state)}\n${totals(state)}` : totals(state)),
    close: () => redraw.done(),
  };
}

function plainLines(output: NodeJS.WriteStream): Display {
  const startedAt = performance.now();
  let previous: string[] = [];
  return {
    heading: (title) => void output.write(`\n${title}\n`),
    show(state) {
      const machines = state.machines.map(({ name, size, phase }) => `${name}, ${size}: ${phase}`);
      const lines = [...machines, totals(state)];
      const seconds = ((performance.now() - startedAt) / 1000).toFixed(1).padStart(6);
      for (const line of lines) {
        if (!previous.includes(line)) output.write(`${seconds} s  ${line}\n`);
      }
      previous = lines;
    },
    close: () => {},
  };
}

function tableOf({ machines }: Snapshot): string {
  const table = new Table({
    head: ['Machine', 'Size', 'Phase', 'Pods', 'A month'],
    colAligns: ['left', 'left', 'left', 'right', 'right'],
    style: { head: ['bold'], compact: true },
  });
  for (const { name, size, phase, pods, monthlyPrice } of machines) {
    table.push([name, size, phase.padEnd('Provisioning'.length), pods, dollars(monthlyPrice)]);
  }
  return table.toString();
}

function totals({ running, waiting, billed, monthlyCost }: Snapshot): string {
  const pods = `Pods: ${running} running, ${waiting} waiting.`;
  return `${pods} Machines billed: ${billed}, at ${dollars(monthlyCost)} a month.`;
}

function dollars(amount: number): string {
  return `$${amount.toFixed(2)}`;
}
