// Asks the daemon about the result behind a picture: a region in more detail, and one row exactly.

import { getMessage } from "./feed.js";
import { layerOf } from "./layers.js";

export const NO_DETAILS = { region: null, row: null };

/** `numbers` are the result's raw values, and `values` are the same in the picture's quantity. */
function rowOf({ bytes, ...row }, { quantity, columns }) {
  const numbers = new Float32Array(bytes.slice().buffer);
  let values = numbers;
  if (row.isComplex) {
    const size = (_, i) => Math.hypot(numbers[2 * i], numbers[2 * i + 1]);
    values = Float64Array.from({ length: numbers.length / 2 }, size);
  }
  const isLinear = ["decibels", "density"].includes(quantity) && !row.isDecibels;
  if (isLinear) values = Float64Array.from(values, (value) => 20 * Math.log10(value));
  return { ...row, numbers, values, isLinear, columns, step: 1 };
}

/** Returns the question with its answer, which is null if the daemon gave none. */
async function ask(frame, route, query, parse) {
  const path = `view/${route}?picture=${frame.id}&${query}`;
  const message = frame.isKept ? await getMessage(path).catch(() => null) : null;
  return { query, answer: message && parse(message) };
}

function regionDetail(frame, region, known) {
  if (!region) return null;
  const query = `rows=${region.rows.join(":")}&columns=${region.columns.join(":")}`;
  if (known?.query === query) return known;
  return ask(frame, "region", query, (message) => layerOf({ ...message, counts: message.bytes }));
}

async function rowDetail(frame, [row, column], known) {
  // In a projection each column has another raw line.
  if (known?.row === row && (!frame.isProjected || known.column === column)) return known;
  const query = `row=${row}&column=${column}`;
  return { row, column, ...(await ask(frame, "row", query, (message) => rowOf(message, frame))) };
}

/** `wanted` has a `cell`, and may have a `region`. What is `known` already is not asked again. */
export async function fetchDetails(frame, wanted, known = NO_DETAILS) {
  const [region, row] = await Promise.all([
    regionDetail(frame, wanted.region, known.region),
    rowDetail(frame, wanted.cell, known.row),
  ]);
  return region === known.region && row === known.row ? known : { region, row };
}
