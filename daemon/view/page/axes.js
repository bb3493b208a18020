// What a result's rows and columns mean.

import { label, ticks } from "./plot.js";

/** Rounds to so many significant digits, and drops trailing zeros. */
export const rounded = (value, digits) => Number(value.toPrecision(digits));

/**
 * Has `count` cells. Each stands for `group` things, such as lines, which are numbered from `first`
 * and are `step` wide in the axis's own unit. Number 0 lies at `origin`. The numbers start again
 * for each of its `channels`.
 */
export class Axis {
  constructor({
    name,
    count,
    group = 1,
    first = 0,
    step = 1,
    origin = 0,
    unit = name,
    channels = [null],
  }) {
    Object.assign(this, { name, count, group, first, step, origin, unit, channels });
    this.cellsInChannel = count / channels.length;
    this.title = channels.length > 1 ? `channel: ${unit}` : unit;
    /** Returns the positions at which one channel ends and the next begins. */
    this.borders = channels.slice(1).map((_, i) => (i + 1) * this.cellsInChannel);
  }

  /** Returns about `wanted` ticks as [position, text]. Positions count cells, as a Zoom's do. */
  ticks([from, to], wanted) {
    const spacing = (to - from) / Math.max(wanted, 1);
    const all = this.channels.flatMap((channel, i) => {
      const start = i * this.cellsInChannel;
      const ends = [Math.max(from - start, 0), Math.min(to - start, this.cellsInChannel)];
      if (ends[0] >= ends[1]) return [];
      const range = ends.map(
        (end) => this.origin + (this.first + end * this.group - 0.5) * this.step,
      );
      const least = Math.max(spacing * this.group, 1) * this.step;
      return ticks(range, Number.POSITIVE_INFINITY, least).map((value) => [
        start + ((value - this.origin) / this.step + 0.5 - this.first) / this.group,
        this.channels.length > 1 ? `${channel}: ${label(value)}` : label(value),
      ]);
    });
    // Where two channels meet, the later one's first number wins.
    const kept = [];
    for (const tick of all.reverse()) {
      if (kept.length === 0 || kept[0][0] - tick[0] >= 0.7 * spacing) kept.unshift(tick);
    }
    return kept;
  }

  describe(cell) {
    const channel = this.channels[Math.floor(cell / this.cellsInChannel)];
    const index = this.first + (cell % this.cellsInChannel) * this.group;
    const position = rounded(this.origin + rounded(index * this.step, 7), 10);
    const words = channel === null ? [] : [`channel ${channel}`];
    if (this.group > 1) words.push(`${this.name}s ${index} to ${index + this.group - 1}`);
    else if (this.unit === this.name) words.push(`${this.name} ${position}`);
    else words.push(`${this.name} ${index}`, `${position} ${this.unit}`);
    return words.join(" · ");
  }
}

/** Gives hertz the prefix that suits the highest frequency among a result's bins. */
function withPrefix(bin, { firstBin, bins }) {
  if (bin.unit !== "Hz") return bin;
  const { step, origin } = bin;
  const ends = [firstBin - 0.5, firstBin + bins - 0.5].map((end) => Math.abs(origin + end * step));
  const thousands = [1e3, 1e6, 1e9, 1e12].filter((hertz) => hertz <= Math.max(...ends)).length;
  const unit = ["Hz", "kHz", "MHz", "GHz", "THz"][thousands];
  return { step: step / 1000 ** thousands, origin: origin / 1000 ** thousands, unit };
}

function numberingOfRows({ dopplerBins, hasSegments, isReordered, firstLine }) {
  if (dopplerBins > 0) return { name: "Doppler bin", first: -Math.floor(dopplerBins / 2) };
  if (hasSegments) return { name: "segment" };
  // After scan order, a row's number is no longer that of its line.
  return isReordered ? { name: "row" } : { name: "line", first: firstLine };
}

/** Returns the axes of a result's rows and columns. `bin` says what one bin is. */
export function axesOf(frame, bin) {
  const spaced = (step) => (step > 0 ? { step, unit: bin.unit } : {});
  const lineStep = frame.dopplerBins > 0 ? 0 : bin.lineStep;
  const lines = { ...numberingOfRows(frame), group: frame.average, ...spaced(lineStep) };
  const [inChannel, columns] = frame.isProjected
    ? [{ name: "place", ...spaced(bin.placeStep) }, lines]
    : [lines, { name: "bin", first: frame.firstBin, ...withPrefix(bin, frame) }];
  const channels = Array.from({ length: frame.channels }, (_, i) => frame.firstChannel + i);
  const isRowEach = frame.channels > 1 && frame.lines === frame.channels;
  const rows = isRowEach
    ? { name: "channel" }
    : { ...inChannel, channels: frame.hasChannels && !frame.combinesChannels ? channels : [null] };
  return {
    rows: new Axis({ ...rows, count: frame.lines }),
    columns: new Axis({ ...columns, count: frame.bins }),
  };
}
