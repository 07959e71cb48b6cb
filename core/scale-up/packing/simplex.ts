import type { Work } from './problem.js';

export interface Column {
  cost: number;
  rows: number[];
  entries: number[];
}

const TINY = 1e-9;

/** The revised simplex method for: minimise cost, with Ax = b and x >= 0. Columns come and go. */
export class Simplex<C extends Column> {
  /** The price of each row at the current basis. */
  readonly duals: Float64Array;
  /** The value of each column of the basis. */
  readonly levels: Float64Array;
  private readonly inverse: Float64Array[];
  private readonly direction: Float64Array;

  /** `basis[i]` must be 1 in row i and 0 elsewhere, and `targets` must not be negative. */
  constructor(
    readonly basis: C[],
    targets: number[],
    private readonly work: Work,
  ) {
    const size = basis.length;
    this.duals = Float64Array.from(basis, ({ cost }) => cost);
    this.levels = Float64Array.from(targets);
    this.direction = new Float64Array(size);
    const cells = new Float64Array(size * size);
    this.inverse = basis.map((_, row) => cells.subarray(row * size, (row + 1) * size));
    this.inverse.forEach((line, row) => (line[row] = 1));
  }

  objective(): number {
    return this.basis.reduce((total, { cost }, row) => total + cost * this.levels[row]!, 0);
  }

  /** Pivots until none of the columns improves on the basis, or the work runs out. */
  optimise(columns: C[]): void {
    while (this.work.left > 0) {
      let entering: C | undefined;
      let steepest = -1e-7;
      for (const column of columns) {
        const reduced = this.reducedCost(column) / (column.cost || 1);
        if (reduced >= steepest) continue;
        entering = column;
        steepest = reduced;
      }
      this.work.left -= columns.length;
      if (!entering || !this.pivot(entering)) return;
    }
  }

  reducedCost({ cost, rows, entries }: Column): number {
    let reduced = cost;
    for (let at = 0; at < rows.length; at++) reduced -= this.duals[rows[at]!]! * entries[at]!;
    return reduced;
  }

  private pivot(column: C): boolean {
    const { inverse, direction, levels, duals } = this;
    const leaving = this.ratioTest(column);
    if (leaving < 0) return false;
    const reduced = this.reducedCost(column);
    const size = levels.length;
    const pivotLine = inverse[leaving]!;
    for (let at = 0; at < size; at++) {
      pivotLine[at]! /= direction[leaving]!;
      duals[at]! += reduced * pivotLine[at]!;
    }
    levels[leaving]! /= direction[leaving]!;
    for (let row = 0; row < size; row++) {
      const factor = direction[row]!;
      if (row === leaving || factor * factor < TINY ** 3) continue;
      const line = inverse[row]!;
      for (let at = 0; at < size; at++) line[at]! -= factor * pivotLine[at]!;
      levels[row]! -= factor * levels[leaving]!;
      if (levels[row]! < 0) levels[row] = 0;
      this.work.left -= size / 12;
    }
    this.basis[leaving] = column;
    return true;
  }

  /** Works out `direction`, and returns the row that reaches zero first along it. */
  private ratioTest({ rows, entries }: Column): number {
    const { inverse, direction, levels } = this;
    let leaving = -1;
    let nearest = Infinity;
    for (let row = 0; row < levels.length; row++) {
      const line = inverse[row]!;
      let rate = 0;
      for (let at = 0; at < rows.length; at++) rate += line[rows[at]!]! * entries[at]!;
      direction[row] = rate;
      // Adding TINY below breaks ties toward the larger pivot, which is more stable numerically.
      if (rate <= 1e-7) continue;
      const distance = (levels[row]! + TINY) / rate;
      if (distance >= nearest) continue;
      leaving = row;
      nearest = distance;
    }
    this.work.left -= levels.length;
    return leaving;
  }
}
