// The panel of a page that has the token: the live settings, the background and the recordings.

import { Control, showMessage } from "./control.js";
import { byId, element, make, setText } from "./figures.js";
import { Recorder } from "./recorder.js";
import { Steering } from "./steering.js";

/** Elements that stay are not moved, so that they keep the focus and the pointer. */
function setChildren(parent, children) {
  for (const child of [...parent.children]) if (!children.includes(child)) child.remove();
  children.forEach((child, i) => {
    if (parent.children[i] !== child) parent.insertBefore(child, parent.children[i] ?? null);
  });
}

export class Tuning {
  #steering = new Steering({
    onState: (state) => this.#show(state),
    onRefusal: (why) => this.#showRefusal(why),
  });
  /** The sections, controls and recorders that have been made, by their keys. */
  #parts = new Map();
  #state = null;

  /** `shownOutputs` returns the names of the outputs in view. Only those get their controls. */
  constructor(shownOutputs) {
    this.shownOutputs = shownOutputs;
    byId("capture").addEventListener("click", () => this.#capture());
    byId("copy").addEventListener("click", () => this.#copy());
    for (const id of ["output", "enface-output"]) {
      byId(id).addEventListener("change", () => this.showControls());
    }
    this.#steering.follow();
  }

  #part(key, makePart) {
    if (!this.#parts.has(key)) this.#parts.set(key, makePart());
    return this.#parts.get(key);
  }

  #show(state) {
    this.#state = state;
    this.#showRefusal("");
    this.showControls();
    const recorders = state.recorders.map((description) => {
      const recorder = this.#part(description.key, () => new Recorder(description, this.#steering));
      recorder.show(description, state.hasVolumes);
      return recorder.element;
    });
    setChildren(byId("recorders"), recorders);
    if (byId("changes").textContent !== state.changes) setText("copied", "");
    setText("changes", state.changes);
    byId("copy").disabled = !state.changes;
  }

  #showRefusal(why) {
    byId("tuning").hidden = false;
    byId("tools").hidden = Boolean(why);
    byId("read-only").hidden = !why;
    setText("tuning-refusal", why);
  }

  showControls() {
    const sections = new Map();
    for (const description of this.#state?.controls ?? []) {
      const { key, section, output } = description;
      if (output && !this.shownOutputs().includes(output)) continue;
      const control = this.#part(key, () => new Control(description, this.#steering));
      control.show(description);
      const open = sections.size === 0 || Boolean(output);
      const details = this.#part(section, () => make("details", { open }));
      if (!sections.has(details)) {
        sections.set(details, [details.firstChild ?? element("summary", section || "daemon")]);
      }
      sections.get(details).push(control.element);
    }
    for (const [details, children] of sections) setChildren(details, children);
    setChildren(byId("sections"), [...sections.keys()]);
  }

  async #capture() {
    const message = byId("capture-message");
    showMessage(message, {});
    setText("captured", "Capturing");
    const { error } = await this.#steering.order("capture_background");
    showMessage(message, { error });
    setText("captured", error ? "" : `at ${new Date().toLocaleTimeString()}`);
  }

  /** A page that comes over plain HTTP from another machine has no navigator.clipboard. */
  #copy() {
    getSelection().selectAllChildren(byId("changes"));
    setText("copied", document.execCommand("copy") ? "Copied" : "Selected");
  }
}
