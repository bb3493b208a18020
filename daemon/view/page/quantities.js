// How values are written.

import { rounded } from "./axes.js";

const inDecibels = (unit) => ({
  unit,
  name: unit,
  write: (value) => `${value.toFixed(1)} ${unit}`,
  writeExactly: (value) => `${value.toFixed(3).replace("Infinity", "∞")} ${unit}`,
  round: Math.round,
});

/** `write` is for a preview's 8 bits, and `round` makes a level fit its input box. */
export const QUANTITIES = {
  decibels: inDecibels("dB"),
  density: inDecibels("dB/Hz"),
  angle: {
    unit: "rad",
    name: "radians",
    write: (value) => `${value.toFixed(2)} rad`,
    writeExactly: (value) => `${value.toFixed(5)} rad`,
    round: (value) => rounded(value, 3),
  },
  ratio: {
    unit: "",
    name: "decorrelation",
    write: (value) => String(rounded(value, 2)),
    writeExactly: (value) => String(rounded(value, 6)),
    round: (value) => rounded(value, 2),
  },
};

/** Writes a curve's value. An exact row that is linear has its own number before the dB. */
export function writeValue(curve, column, quantity) {
  const index = curve && Math.floor((column - curve.columns[0]) / curve.step);
  const value = curve?.values[index] ?? Number.NaN;
  if (Number.isNaN(value)) return "missing";
  if (!curve.numbers) return `≈ ${quantity.write(value)}`;
  if (!curve.isLinear) return quantity.writeExactly(value);

  const number = (i) => rounded(curve.numbers[i], 7);
  const complex = () => `${number(2 * index)} + ${number(2 * index + 1)}i`.replace("+ -", "- ");
  return `${curve.isComplex ? complex() : number(index)} · ${quantity.writeExactly(value)}`;
}
