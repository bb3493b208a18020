// The page's state, and the handlers of its controls.

import { drawHistory, drawProfile, drawRaw, HISTORY_SECONDS } from "./charts.js";
import { followFrames, followStatus } from "./feed.js";
import { byId, setText, showFigures, showFrameInfo, showSettings } from "./figures.js";
import { automaticLevels, decibels, drawPicture } from "./picture.js";

const view = {
  frame: null,
  plot: null,
  levels: null,
  pointer: null, // This is [line, bin]. The bin is null once the pointer has left the picture.
  history: [],
  statuses: [],
  isPaused: false,
  state: ["Connecting", ""],
};

const clamp = (value, end) => Math.min(Math.max(Math.floor(value), 0), end - 1);

function cursorIn(frame) {
  const [line, bin] = view.pointer ?? [frame.lines / 2, null];
  return {
    column: clamp(line / frame.lineStep, frame.width),
    row: bin === null ? null : clamp((bin - frame.firstBin) / frame.binStep, frame.height),
  };
}

const drawBarePicture = () =>
  drawPicture(byId("picture"), view.frame, view.levels, byId("colours").value);

function draw() {
  const { frame, levels } = view;
  if (!frame) return;
  const cursor = cursorIn(frame);
  view.plot = drawBarePicture();
  view.plot.vertical((cursor.column + 0.5) * frame.lineStep, "#6cb6ffb0");
  drawProfile(byId("profile"), frame, levels, cursor);
  drawRaw(byId("raw"), frame.raw);
  const count = frame.counts[cursor.column * frame.height + cursor.row];
  showFrameInfo(frame, cursor, decibels(frame, count));
}

/** Automatic levels change gradually, so that the picture does not flicker, unless far off. */
function followLevels(atOnce) {
  if (!byId("automatic").checked && view.levels) return;
  const wanted = automaticLevels(view.frame);
  const isNear = !atOnce && view.levels?.every((level, i) => Math.abs(level - wanted[i]) < 6);
  view.levels = wanted.map((level, i) => (isNear ? 0.8 * view.levels[i] + 0.2 * level : level));
  for (const [i, input] of [byId("low"), byId("high")].entries()) {
    if (input !== document.activeElement) input.value = Math.round(view.levels[i]);
    input.setCustomValidity("");
  }
}

function setLevels() {
  byId("automatic").checked = false;
  const levels = [byId("low").valueAsNumber, byId("high").valueAsNumber];
  const isValid = levels[0] < levels[1];
  byId("high").setCustomValidity(isValid ? "" : "The high level must be over the low one.");
  if (isValid) view.levels = levels;
  draw();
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

function save() {
  drawBarePicture();
  const download = `spectrad-${view.frame.sequence}.png`;
  Object.assign(document.createElement("a"), {
    download,
    href: byId("picture").toDataURL(),
  }).click();
  draw();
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

function moveCursor(event) {
  view.pointer = view.plot?.at(event.offsetX, event.offsetY);
  draw();
}

byId("picture").addEventListener("pointerdown", moveCursor);
byId("picture").addEventListener("pointermove", moveCursor);
byId("picture").addEventListener("pointerleave", () => {
  view.pointer &&= [view.pointer[0], null];
  draw();
});
byId("low").addEventListener("input", setLevels);
byId("high").addEventListener("input", setLevels);
byId("automatic").addEventListener("change", () => {
  if (view.frame) followLevels(true);
  draw();
});
byId("colours").addEventListener("change", draw);
byId("pause").addEventListener("click", togglePause);
byId("save").addEventListener("click", save);
addEventListener("click", (event) => {
  // After a click of the mouse, the space bar still pauses.
  if (event.detail > 0 && event.target.matches("button, [type=checkbox]")) event.target.blur();
});
addEventListener("keydown", (event) => {
  if (event.key !== " " || event.target !== document.body) return;
  event.preventDefault();
  togglePause();
});
const resizing = new ResizeObserver(() => {
  draw();
  drawHistory(byId("history"), view.history);
});
for (const canvas of document.querySelectorAll("canvas")) resizing.observe(canvas);

followFrames(
  () => !view.isPaused && !document.hidden,
  (frame) => {
    const isRetuned = frame.generation !== view.frame?.generation;
    view.frame = frame;
    byId("save").disabled = false;
    followLevels(isRetuned);
    draw();
  },
);

followStatus(
  (status) => {
    const figures = smoothed(status);
    const idle = status.waitsForClient
      ? "The file waits for its first client"
      : "Waiting for frames";
    showState(figures.rate > 0 ? ["Live", "good"] : [idle, ""]);
    showFigures(figures);
    showSettings(status);
    addToHistory(figures.stages);
  },
  (refusal) => {
    showState([refusal ?? "Reconnecting", "bad"]);
    view.statuses = [];
    addToHistory({});
  },
);
