// Shows the daemon's figures and settings. Whatever it sends is set as text, never as markup.

import { STAGES } from "./charts.js";

export const byId = (id) => document.getElementById(id);

export function setText(id, text) {
  // A screen reader would announce even the same words again.
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

export const make = (tag, properties) => Object.assign(element(tag), properties);

/** Unchanged text is left alone, so that the user's selection survives. */
function replaceIfChanged(id, children) {
  const text = children.map((child) => child.textContent).join("");
  if (byId(id).textContent !== text) byId(id).replaceChildren(...children);
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const milliseconds = (seconds) => (seconds ? String(Number((seconds * 1e3).toPrecision(2))) : "–");

const listed = (counts) =>
  Object.entries(counts)
    .map((entry) => entry.join(" "))
    .join(", ");

function showLostPlaces(lostPlaces, earlier) {
  const figure = byId("lost-places");
  figure.parentElement.hidden = !lostPlaces;
  if (!lostPlaces) return;
  const lost = sum(Object.values(lostPlaces));
  setText("lost-places", lost.toLocaleString("en"));
  figure.title = listed(lostPlaces);
  figure.classList.toggle("bad", lost > sum(Object.values(earlier ?? {})));
}

/** `earlier` is the status of a few seconds ago. */
export function showFigures(
  { rate, stages, dropped, publishers, isDropping, lostPlaces },
  earlier,
) {
  // With no client there is no total latency, so the engine's is shown.
  const stage = stages.total ? "total" : "process";
  setText("rate", rate.toFixed(1));
  setText("latency", milliseconds(stages[stage]?.[1]));
  setText("latency-name", `ms ${stage}, p99`);
  setText("clients", String(sum(publishers.map((publisher) => publisher.clients))));
  const drops = { in: Object.values(dropped), out: publishers.map((each) => each.dropped) };
  for (const [way, counts] of Object.entries(drops)) {
    setText(`dropped-${way}`, sum(counts).toLocaleString("en"));
    byId(`dropped-${way}`).classList.toggle("bad", isDropping && sum(counts) > 0);
  }
  byId("dropped-in").title = listed(dropped);
  showLostPlaces(lostPlaces, earlier.lostPlaces);

  const entries = Object.entries(STAGES).map(([name, colour]) => {
    const entry = element("li", name, element("span", milliseconds(stages[name]?.[0])));
    entry.style.color = colour;
    return entry;
  });
  byId("legend").replaceChildren(...entries);
}

const precisely = (seconds) => (seconds * 1e3).toFixed(seconds < 0.1 ? 2 : 0);

export function showSlowest(frames) {
  const stages = Object.keys(STAGES);
  const longestStage = (frame) =>
    stages
      .filter((stage) => stage !== "total")
      .reduce((a, b) => (frame.stages[b] > frame.stages[a] ? b : a));
  const [worst] = frames;
  setText(
    "slowest-summary",
    worst
      ? `Slowest recent frame: ${precisely(worst.seconds)} ms, most of it in ${longestStage(worst)}`
      : "No recent frames",
  );
  const rows = frames.map((frame) => {
    const cells = stages.map((stage) => {
      const cell = element("td", precisely(frame.stages[stage]));
      if (stage === longestStage(frame)) cell.style.color = STAGES[stage];
      return cell;
    });
    const time = new Date(frame.time * 1e3).toLocaleTimeString();
    return element("tr", element("td", frame.sequence), element("td", time), ...cells);
  });
  const headings = ["frame", "at", ...stages.map((stage) => `${stage}, ms`)];
  replaceIfChanged(
    "slowest-heading",
    headings.map((heading) => element("th", heading)),
  );
  replaceIfChanged("slowest-frames", rows);
}

export function showFailures(publishers) {
  const errors = publishers.map(({ error }) => error).filter(Boolean);
  byId("recording-failure").hidden = errors.length === 0;
  byId("recording-failure").title = errors.join("\n");
}

export function showSettings({ source, engine, publishers, version }) {
  const facts = [
    ["source", source],
    ["engine", engine],
    ...publishers.map(({ url }) => ["publisher", url]),
    ["version", version],
  ];
  const spans = facts.map(([name, value]) => element("span", `${name} `, element("b", value)));
  replaceIfChanged("settings", spans);
}

const nameOfLine = ({ hasChannels }, { channel, lineInFrame }) =>
  `${hasChannels ? `channel ${channel} · ` : ""}line ${lineInFrame}`;

/** `line` is the raw line that is drawn. By default that is the frame's line that clips most. */
export function showRawInfo(frame, line) {
  const { raw } = frame;
  const words = [`frame ${line.sequence}`, nameOfLine(frame, line)];
  if (line.fromLines && frame.average > 1) words.push(`one of ${line.fromLines.join(" to ")}`);
  setText("raw-line", words.join(" · "));
  const samples =
    raw.clipped === 1 ? "1 sample clips" : `${raw.clipped.toLocaleString("en")} samples clip`;
  const where = line.line === raw.line ? "" : `, most in ${nameOfLine(frame, raw)}`;
  setText("clipping", `${samples} at ${raw.limit}${where}`);
  byId("clipping").hidden = raw.clipped === 0;
}
