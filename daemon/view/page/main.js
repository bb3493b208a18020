// Connects the page's panels to the daemon and to each other.

import { drawHistory, drawRaw, HISTORY_SECONDS } from "./charts.js";
import { followStatus } from "./feed.js";
import {
  byId,
  setText,
  showFailures,
  showFigures,
  showRawInfo,
  showSettings,
  showSlowest,
} from "./figures.js";
import { Tuning } from "./tuning.js";
import { Viewer } from "./viewer.js";

const view = {
  history: [],
  statuses: [],
  isPaused: false,
  state: ["Connecting", ""],
};

const isWanted = () => !view.isPaused && !document.hidden;

const section = new Viewer("", {
  waitingText: "Waiting for a result",
  isWanted,
  onFrame() {
    arrange();
    enFace.markedPlace = section.frame.place;
    enFace.draw();
  },
  onDraw: showRaw,
});

const enFace = new Viewer("enface-", {
  waitingText: "Waiting for the end of a volume",
  isWanted,
  onFrame() {},
  onDraw() {
    if (!section.frame) showRaw();
  },
});

const tuning = new Tuning(() => [section, enFace].map((viewer) => viewer.element("output").value));

/** A trace has its own canvas, so only a cross-section needs the profile's panel. */
function arrange() {
  const [hasSection, hasEnFace] = [section, enFace].map((each) => !each.element("panel").hidden);
  byId("trace").hidden = !section.isTrace;
  byId("profile-panel").hidden = !hasSection || section.isTrace;
  setText("heading", section.isTrace ? "Trace" : hasEnFace ? "Cross-section" : "Picture");
  document.querySelector("main").classList.toggle("side-by-side", hasSection && hasEnFace);
}

function showRaw() {
  const { frame, markedRawLine } = section.frame ? section : enFace;
  if (!frame?.raw.samples) return;
  const line = markedRawLine ?? frame.raw;
  // The clipping limit comes from the whole frame.
  drawRaw(byId("raw"), { ...frame.raw, ...line });
  showRawInfo(frame, line);
}

function offerOutputs(status) {
  for (const viewer of [section, enFace]) {
    const outputs = status.outputs.filter(({ isEnFace }) => isEnFace === (viewer === enFace));
    viewer.settings = status;
    viewer.offer(outputs.map(({ name }) => name));
  }
  arrange();
  tuning.showControls();
}

function showState(state = view.state) {
  view.state = state;
  const [words, tone] = view.isPaused && state[1] !== "bad" ? ["Paused", ""] : state;
  setText("state", words);
  byId("state").className = `badge ${tone}`;
}

function togglePause() {
  view.isPaused = !view.isPaused;
  setText("pause", view.isPaused ? "Resume" : "Pause");
  showState();
}

/** A slow source has seconds with no frame, so its figures cover the last five seconds. */
function smoothed(status) {
  view.statuses = [...view.statuses.slice(-4), status];
  if (view.statuses.some(({ rate }) => rate > 4)) return status;
  const rate = view.statuses.reduce((sum, each) => sum + each.rate, 0) / view.statuses.length;
  return { ...status, rate, stages: view.statuses.findLast((each) => each.rate > 0)?.stages ?? {} };
}

function addToHistory(stages) {
  const time = performance.now() / 1000;
  view.history = [
    ...view.history.filter((entry) => time - entry.time <= HISTORY_SECONDS),
    { time, stages },
  ];
  if (!view.isPaused) drawHistory(byId("history"), view.history);
}

byId("pause").addEventListener("click", togglePause);
addEventListener("click", (event) => {
  // After a click of the mouse, the space bar still pauses.
  if (event.detail > 0 && event.target.matches("button, [type=checkbox]")) event.target.blur();
});
addEventListener("keydown", (event) => {
  if (event.key !== " " || !event.target.matches("body, canvas")) return;
  event.preventDefault();
  togglePause();
});
const resizing = new ResizeObserver(() => {
  section.draw();
  enFace.draw();
  drawHistory(byId("history"), view.history);
});
for (const canvas of document.querySelectorAll("canvas")) resizing.observe(canvas);

followStatus(
  (status) => {
    const figures = smoothed(status);
    const idle = status.waitsForClient
      ? "The file waits for its first client"
      : "Waiting for frames";
    showState(figures.rate > 0 ? ["Live", "good"] : [idle, ""]);
    showFigures(figures, view.statuses[0]);
    offerOutputs(status);
    showSettings(status);
    showSlowest(status.slowest);
    showFailures(status.publishers);
    addToHistory(figures.stages);
  },
  (refusal) => {
    showState([refusal ?? "Reconnecting", "bad"]);
    view.statuses = [];
    addToHistory({});
  },
);
