// The charts beside the pictures.

import { valueAt } from "./axes.js";
import { colour, Plot, ticks } from "./plot.js";

export const HISTORY_SECONDS = 60;

export const STAGES = {
  receive: "#6cb6ff",
  queue: "#c49bff",
  process: "#ffb454",
  publish: "#63d29a",
  send: "#ff8fa3",
  total: "#e4e8ef",
};

/** Draws one row along its axis, and marks `cell`. The row and the cell may each be null. */
export function drawProfile(canvas, { row, axis, cell, quantity, levels }, margins = { left: 54 }) {
  const [low, high] = levels;
  const margin = (high - low) / (quantity.unit === "dB" ? 4 : 20);
  const plot = new Plot(canvas, axis.range, [low - margin, high + margin], margins);
  plot.axes(axis.unit, quantity.name, { xStep: axis.step });
  plot.curve(
    Array.from(row?.counts ?? [], (count, i) => [axis.middleOf(i), valueAt(row, count)]),
    colour("accent"),
  );
  if (cell !== null) plot.vertical(axis.middleOf(cell), colour("text"));
}

export function drawRaw(canvas, raw) {
  const values = [...raw.least, ...raw.most].filter(Number.isFinite);
  const [least, most] = [Math.min(0, ...values), Math.max(0, raw.limit, ...values)];
  const margin = (most - least || 1) / 12;
  const range = [least < 0 ? least - margin : 0, most + margin];
  const plot = new Plot(canvas, [0, raw.samples], range, { left: 54 });
  plot.axes("sample", "counts");
  const points = raw.least.flatMap((low, i) => [low, raw.most[i]].map((y) => [i * raw.step, y]));
  plot.curve(points, STAGES.receive, { width: 1.1 });
  if (raw.clipped > 0) {
    for (const limit of [raw.limit, -raw.limit - 1]) plot.horizontal(limit, colour("bad"));
  }
}

/** Draws the latencies on a logarithmic scale, since the stages differ a thousandfold. */
export function drawHistory(canvas, history) {
  const now = history.at(-1)?.time;
  const curves = Object.keys(STAGES).map((stage) =>
    history.map(({ time, stages }) => [time - now, Math.log10(stages[stage]?.[0] * 1e3)]),
  );
  const powers = curves
    .flat()
    .map(([, power]) => power)
    .filter(Number.isFinite);
  const range = [Math.floor(Math.min(-1, ...powers)), Math.ceil(Math.max(0, ...powers))];
  const plot = new Plot(canvas, [-HISTORY_SECONDS, 0], range, { left: 54 });
  const yLabel = (power) => Number(`1e${power}`);
  plot.axes("seconds", "ms", { yTicks: ticks(range, plot.height / 18, 1), yLabel });
  for (const [i, stroke] of Object.values(STAGES).entries())
    plot.curve(curves[i], stroke, { width: 1.5 });
}
