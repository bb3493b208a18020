// Shows the daemon's figures and settings. Whatever it sends is set as text, never as markup.

import { STAGES } from "./charts.js";

export const byId = (id) => document.getElementById(id);

export function setText(id, text) {
  // A screen reader would announce even the same words again.
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const milliseconds = (seconds) => (seconds ? String(Number((seconds * 1e3).toPrecision(2))) : "–");

export function showFigures({ rate, stages, dropped, publishers, isDropping }) {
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
  byId("dropped-in").title = Object.entries(dropped)
    .map((entry) => entry.join(" "))
    .join(", ");

  const entries = Object.entries(STAGES).map(([name, colour]) => {
    const entry = element("li", name, element("span", milliseconds(stages[name]?.[0])));
    entry.style.color = colour;
    return entry;
  });
  byId("legend").replaceChildren(...entries);
}

export function showSettings({ source, engine, publishers, version }) {
  const facts = [
    ["source", source],
    ["engine", engine],
    ...publishers.map(({ url }) => ["publisher", url]),
    ["version", version],
  ];
  const spans = facts.map(([name, value]) => element("span", `${name} `, element("b", value)));
  // Unchanged text is left alone, so that the user's selection survives.
  if (byId("settings").textContent !== spans.map((span) => span.textContent).join("")) {
    byId("settings").replaceChildren(...spans);
  }
}

export function showFrameInfo(frame, cursor, level) {
  const { raw } = frame;
  setText("frame", `frame ${frame.sequence} · ${frame.lines} × ${frame.bins}`);
  const line = `line ${cursor.column * frame.lineStep}`;
  const bin = `bin ${frame.firstBin + cursor.row * frame.binStep}`;
  setText("readout", cursor.row === null ? line : `${line} · ${bin} · ${level.toFixed(1)} dB`);
  setText("raw-line", `line ${raw.line}`);
  const samples =
    raw.clipped === 1 ? "1 sample clips" : `${raw.clipped.toLocaleString("en")} samples clip`;
  setText("clipping", `${samples} at ${raw.limit}`);
  byId("clipping").hidden = raw.clipped === 0;
}
