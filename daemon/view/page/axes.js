// What a result's rows, columns and values mean, and how their numbers are written.

/** Rounds to so many significant digits, and drops trailing zeros. */
export const rounded = (value, digits) => Number(value.toPrecision(digits));

const clamp = (value, end) => Math.min(Math.max(Math.floor(value), 0), end - 1);

/**
 * Spans `count` things, such as bins, numbered from `first`. The picture has a cell for each
 * `group` of them, and each is `step` wide in the axis's own unit.
 */
export class Axis {
  constructor({ name, count, group = 1, first = 0, step = 1, unit = name }) {
    Object.assign(this, { name, count, group, first, step, unit });
    this.cells = Math.ceil(count / group);
    this.range = [first - 0.5, first + count - 0.5].map((end) => end * step);
  }

  /** Returns the cell at a share of the axis's length. */
  cellAt(share) {
    return clamp((share * this.count) / this.group, this.cells);
  }

  middleOf(cell) {
    return (this.first + (cell + 0.5) * this.group - 0.5) * this.step;
  }

  describe(cell) {
    const index = this.first + cell * this.group;
    const position = rounded(index * this.step, 7);
    if (this.unit === this.name) return `${this.name} ${position}`;
    return `${this.name} ${index} · ${position} ${this.unit}`;
  }
}

/** Returns the axes of a result's rows and columns. `bin` says what one bin is. */
export function axesOf(frame, bin) {
  const lines = { name: "line", step: frame.average };
  const [rows, columns] = frame.isProjected
    ? [{ name: "place" }, lines]
    : [lines, { name: "bin", first: frame.firstBin, ...bin }];
  return {
    rows: new Axis({ ...rows, count: frame.lines, group: frame.lineStep }),
    columns: new Axis({ ...columns, count: frame.bins, group: frame.binStep }),
  };
}

/** `round` makes a level fit its input box. */
export const QUANTITIES = {
  decibels: {
    unit: "dB",
    name: "dB",
    write: (value) => `${value.toFixed(1)} dB`,
    round: Math.round,
  },
  angle: {
    unit: "rad",
    name: "radians",
    write: (value) => `${value.toFixed(2)} rad`,
    round: (value) => rounded(value, 3),
  },
  ratio: {
    unit: "",
    name: "decorrelation",
    write: (value) => String(rounded(value, 2)),
    round: (value) => rounded(value, 2),
  },
};

/** Converts a count from 0 to 255 to its value. A frame and each of its rows have the two ends. */
export const valueAt = ({ low, high }, count) => low + (count / 255) * (high - low);

/** Splits a frame's counts into rows. A missing row is null. */
export function rowsOf({ width, height, counts, low, high, missing }) {
  const rows = Array.from({ length: width }, (_, row) => ({
    counts: counts.subarray(row * height, (row + 1) * height),
    low,
    high,
  }));
  for (const row of missing) rows[row] = null;
  return rows;
}
