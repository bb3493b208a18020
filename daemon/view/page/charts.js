// The charts beside the pictures.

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

const MOST_POINTS = 2048;

/** Returns a curve's points in view and one beyond each end. Of very many it keeps the peaks. */
function pointsOf({ columns, step, values }, [from, to]) {
  const first = Math.max(Math.floor((from - columns[0]) / step) - 1, 0);
  const end = Math.min(Math.ceil((to - columns[0]) / step) + 1, values.length);
  const group = Math.max(Math.ceil((end - first - 2) / MOST_POINTS), 1);
  return Array.from({ length: Math.ceil((end - first) / group) }, (_, i) => {
    const start = first + i * group;
    // Zero is infinitely low in dB, and would leave a gap.
    const highest = Math.max(-1000, ...values.subarray(start, start + group));
    return [columns[0] + (start + group / 2) * step, highest];
  });
}

/** Draws one row along its axis, and marks `cell`. The curve and the cell may each be null. */
export function drawProfile(canvas, profile, margins = { left: 54 }) {
  const { curve, axis, range, cell, quantity, levels } = profile;
  const [low, high] = levels;
  const margin = (high - low) / (quantity.unit.startsWith("dB") ? 4 : 20);
  const plot = new Plot(canvas, range, [low - margin, high + margin], margins);
  plot.axes(axis.title, quantity.name, { xTicks: axis.ticks(range, plot.width / 70) });
  if (curve) plot.curve(pointsOf(curve, range), colour("accent"));
  if (cell !== null) plot.vertical(cell + 0.5, colour("text"));
  return plot;
}

export function drawRaw(canvas, raw) {
  const values = [...raw.least, ...raw.most].filter(Number.isFinite);
  // The scale is this line's own, so that clipping in another line does not flatten its fringes.
  const [least, most] = [Math.min(0, ...values), Math.max(0, ...values)];
  const margin = (most - least || 1) / 12;
  const range = [least < 0 ? least - margin : 0, most + margin];
  const plot = new Plot(canvas, [raw.firstSample, raw.firstSample + raw.samples], range, {
    left: 54,
  });
  plot.axes("sample", "counts");
  const points = raw.least.flatMap((low, i) =>
    [low, raw.most[i]].map((y) => [raw.firstSample + i * raw.step, y]),
  );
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
  const yTicks = ticks(range, plot.height / 18, 1).map((power) => [power, Number(`1e${power}`)]);
  plot.axes("seconds", "ms", { yTicks });
  for (const [i, stroke] of Object.values(STAGES).entries())
    plot.curve(curves[i], stroke, { width: 1.5 });
}
