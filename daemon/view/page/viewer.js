// A panel that shows one output of the user's choice, with its own levels, colours and cursor.

import { Axis, axesOf, QUANTITIES, rowsOf, valueAt } from "./axes.js";
import { drawProfile } from "./charts.js";
import { followFrames } from "./feed.js";
import { byId, setText } from "./figures.js";
import { automaticLevels, easedLevels } from "./levels.js";
import { drawPicture, PICTURE_MARGINS } from "./picture.js";

const WATERFALL = new Axis({ name: "traces ago", count: 200 });
const MARK = "#6cb6ffb0";

const choices = () => new URLSearchParams(location.hash.slice(1));

export class Viewer {
  frame = null;
  /** These are the daemon's settings, from its status. */
  settings = null;
  /** An en-face picture marks this place. */
  markedPlace = null;
  #rows = [];
  #levels = null;
  #plot = null;
  /** This is [across, down], as shares of the picture. Down is null once the pointer has left. */
  #pointer = [0.5, null];
  #names = [];
  #following = null;

  /** The ids of the panel's elements start with `prefix`. */
  constructor(prefix, { waitingText, isWanted, onChange }) {
    Object.assign(this, { prefix, waitingText, isWanted, onChange });
    const on = (id, event, handler) => this.element(id).addEventListener(event, handler);
    on("output", "change", () => this.#choose());
    on("picture", "pointerdown", (event) => this.#moveCursor(event));
    on("picture", "pointermove", (event) => this.#moveCursor(event));
    on("picture", "pointerleave", () => {
      this.#pointer[1] = null;
      this.draw();
    });
    for (const id of ["low", "high"]) on(id, "input", () => this.#setLevels());
    on("automatic", "change", () => {
      if (this.frame) this.#followLevels(true);
      this.draw();
    });
    on("colours", "change", () => this.draw());
    on("save", "click", () => this.#save());
  }

  element(id) {
    return byId(this.prefix + id);
  }

  get isTrace() {
    return this.frame?.lines === 1;
  }

  /** Offers these outputs. With none, the panel is hidden. */
  offer(names) {
    this.element("panel").hidden = names.length === 0;
    if (String(names) === String(this.#names)) return;
    this.#names = names;
    const chooser = this.element("output");
    const chosen = choices().get(chooser.id);
    chooser.replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
    chooser.hidden = names.length < 2;
    this.#follow(chooser.value);
  }

  /** The choice goes into the page's address, so that it outlasts a reload. */
  #choose() {
    const chooser = this.element("output");
    const chosen = choices();
    chosen.set(chooser.id, chooser.value);
    history.replaceState(null, "", `#${chosen}`);
    this.#follow(chooser.value);
  }

  #follow(output) {
    this.#following?.abort();
    this.#following = new AbortController();
    this.frame = null;
    this.element("automatic").checked = true;
    this.element("save").disabled = true;
    for (const id of ["picture", "trace", "profile"]) this.element(id)?.setAttribute("width", 0);
    setText(`${this.prefix}frame`, this.waitingText);
    setText(`${this.prefix}readout`, "");
    if (output) {
      followFrames(output, this.#following.signal, this.isWanted, (frame) => this.#show(frame));
    }
  }

  #show(frame) {
    const differs = (...keys) => keys.some((key) => frame[key] !== this.frame?.[key]);
    const isRetuned = differs("generation");
    if (differs("quantity", "lines", "bins", "firstBin")) this.#rows = [];
    if (differs("quantity")) this.#levels = null;
    this.frame = frame;
    const older = this.isTrace ? this.#rows.slice(0, WATERFALL.count - 1) : [];
    this.#rows = [...rowsOf(frame), ...older];
    this.element("save").disabled = false;
    this.element("colours").hidden = frame.quantity === "angle";
    setText(`${this.prefix}unit`, QUANTITIES[frame.quantity].unit);
    this.#followLevels(isRetuned);
    this.onChange();
    this.draw();
  }

  #followLevels(atOnce) {
    if (!this.element("automatic").checked && this.#levels) return;
    const wanted = automaticLevels(this.frame);
    this.#levels = atOnce || !this.#levels ? wanted : easedLevels(this.#levels, wanted);
    for (const [i, input] of [this.element("low"), this.element("high")].entries()) {
      const level = QUANTITIES[this.frame.quantity].round(this.#levels[i]);
      if (input !== document.activeElement) input.value = level;
      input.setCustomValidity("");
    }
  }

  #setLevels() {
    this.element("automatic").checked = false;
    const [low, high] = [this.element("low"), this.element("high")];
    const isValid = low.valueAsNumber < high.valueAsNumber;
    high.setCustomValidity(isValid ? "" : "The high level must be over the low one.");
    if (isValid) this.#levels = [low.valueAsNumber, high.valueAsNumber];
    this.draw();
  }

  #moveCursor(event) {
    if (this.#plot) this.#pointer = this.#plot.sharesAt(event.offsetX, event.offsetY);
    this.draw();
  }

  /** A cross-section has a column for each row, so that depth runs downward. */
  #picture() {
    const { frame, isTrace } = this;
    const { rows, columns } = axesOf(frame, this.settings.axis);
    const isTransposed = !isTrace && !frame.isProjected;
    const [across, down] = isTransposed ? [rows, columns] : [columns, isTrace ? WATERFALL : rows];
    return { rows: this.#rows, across, down, isTransposed, quantity: QUANTITIES[frame.quantity] };
  }

  #drawBare(picture) {
    const colours = this.frame.quantity === "angle" ? "cyclic" : this.element("colours").value;
    return drawPicture(this.element("picture"), picture, this.#levels, colours);
  }

  draw() {
    if (!this.frame) return;
    const picture = this.#picture();
    const { across, down, quantity } = picture;
    const x = across.cellAt(this.#pointer[0]);
    const y = this.#pointer[1] === null ? null : down.cellAt(this.#pointer[1]);
    this.#plot = this.#drawBare(picture);

    const words = [across.describe(x)];
    const read = (row, cell) => (row ? quantity.write(valueAt(row, row.counts[cell])) : "missing");
    const profile = { quantity, levels: this.#levels };
    if (this.isTrace) {
      const row = this.#rows[y ?? 0];
      const trace = { ...profile, row, axis: across, cell: x };
      drawProfile(this.element("trace"), trace, PICTURE_MARGINS);
      words.push(read(row, x));
    } else if (picture.isTransposed) {
      this.#plot.vertical(across.middleOf(x), MARK);
      drawProfile(this.element("profile"), { ...profile, row: this.#rows[x], axis: down, cell: y });
      if (y !== null) words.push(down.describe(y), read(this.#rows[x], y));
    } else {
      if (this.markedPlace !== null) this.#plot.horizontal(this.markedPlace, MARK);
      if (y === null) words.pop();
      else words.push(down.describe(y), read(this.#rows[y], x));
    }
    setText(`${this.prefix}readout`, words.join(" · "));
    setText(`${this.prefix}frame`, this.#caption());
  }

  #caption() {
    const { sequence, volume, place, lines, bins, isProjected, missing, lineStep } = this.frame;
    const words = [`frame ${sequence}`, `${lines} × ${bins}`];
    if (this.settings.places > 0) {
      if (isProjected) words[0] = `volume ${volume}`;
      else words.push(`place ${place}`);
    }
    if (isProjected && lineStep === 1 && missing.length > 0)
      words.push(`${missing.length} missing`);
    return words.join(" · ");
  }

  #save() {
    this.#drawBare(this.#picture());
    const output = this.element("output").value;
    const name = ["spectrad", ...(output === "default" ? [] : [output]), this.frame.sequence];
    Object.assign(document.createElement("a"), {
      download: `${name.join("-")}.png`,
      href: this.element("picture").toDataURL(),
    }).click();
    this.draw();
  }
}
