// Starts and stops the recording of one file publisher.

import { showMessage } from "./control.js";
import { element, make } from "./figures.js";

const fileOf = (path) => path.replace(/^(.*\/|file:)/, "");

export class Recorder {
  #button = make("button", { type: "button" });
  #volumes = make("input", { type: "number", min: 1, placeholder: "∞" });
  #count = element("label", this.#volumes, "volumes");
  #state = make("p", { className: "note", role: "status" });
  #message = make("p", { className: "message", role: "alert" });
  #isOn = false;

  constructor({ key, name }, steering) {
    this.name = name;
    const head = make("div", { className: "head" });
    head.append(this.#button, this.#count);
    this.element = make("div", { id: key, className: "control recorder" });
    this.element.append(head, this.#state, this.#message);
    this.#button.addEventListener("click", async () => {
      if (!this.#isOn && !this.#count.hidden && !this.#volumes.reportValidity()) return;
      const request = { publisher: key, on: !this.#isOn };
      const volumes = this.#volumes.valueAsNumber;
      if (request.on && !this.#count.hidden && volumes) request.volumes = volumes;
      showMessage(this.#message, await steering.order("record", request));
    });
  }

  show({ state, url, path, error, canStart }, hasVolumes) {
    this.#isOn = state === "recording";
    this.element.hidden = !this.#isOn && !canStart;
    this.element.classList.toggle("on", this.#isOn);
    this.#button.textContent = `${this.#isOn ? "Stop" : "Record"} ${this.name}`.trim();
    this.#count.hidden = !hasVolumes;
    this.#volumes.disabled = this.#isOn;
    const text =
      error ?? `${this.#isOn ? "Recording to" : path ? "Saved" : "To"} ${fileOf(path || url)}`;
    if (this.#state.textContent !== text) this.#state.textContent = text;
    this.#state.title = path || url;
  }
}
