// The control of one live key, made from the daemon's description of it. It knows no key by name.

import { element, make } from "./figures.js";
import { Slider } from "./slider.js";

const valueAt = (value, path) => path.reduce((outer, part) => outer[part], value);

function replaced(outer, [part, ...rest], value) {
  if (part === undefined) return value;
  return Object.assign(structuredClone(outer), { [part]: replaced(outer[part], rest, value) });
}

/** Shows a refusal, or else the warnings about this key, without the key itself. */
export function showMessage(place, { error, warnings = [] }, key = "") {
  const text = error || warnings.filter((warning) => warning.includes(key)).join(" ");
  const short = text.replace(/^--set: /, "").replace(key && `${key}: `, "");
  if (place.textContent !== short) place.textContent = short;
  place.classList.toggle("bad", Boolean(error));
}

export class Control {
  #switch = make("input", { type: "checkbox" });
  #chooser = element("select");
  #state = make("span", { className: "note" });
  #undo = make("button", { type: "button", className: "undo", textContent: "Undo" });
  #numbers = element("div");
  #message = make("p", { className: "message", role: "alert" });
  #sliders = [];
  #description = null;
  /** The last value of each way, so that a way that is chosen again comes back as it was. */
  #values = new Map();
  /** The number of changes that have no answer yet, and the last one's value. */
  #unanswered = 0;
  #wanted = null;
  #isHeld = false;

  constructor({ key, section, help }, steering) {
    Object.assign(this, { key, steering });
    const name = section ? key.slice(section.length + 1) : key;
    const title = help.replaceAll("`", "");
    const head = make("div", { className: "head" });
    head.append(make("span", { className: "name", textContent: name, title }));
    head.append(this.#undo, this.#state, this.#switch, this.#chooser);
    this.element = make("div", { id: key, className: "control" });
    this.element.append(head, this.#numbers, this.#message);
    this.#message.id = `${key}-message`;
    for (const input of [this.#switch, this.#chooser]) input.setAttribute("aria-label", key);
    this.#undo.setAttribute("aria-label", `Undo ${key}`);
    this.#undo.title = "Back to the settings file's value";

    this.#switch.addEventListener("change", () => this.#choose(Number(this.#switch.checked)));
    this.#chooser.addEventListener("change", () => this.#choose(this.#chooser.selectedIndex));
    this.#undo.addEventListener("click", () => {
      // The button is about to go, and the keyboard must not lose its place.
      this.element.querySelector(":is(input, select):not([hidden])").focus();
      this.#await(steering.undo(key));
    });
    this.#numbers.addEventListener("pointerdown", () => this.#holdUntilRelease());
  }

  /** While the user is ahead of the daemon, the control stays as the user left it. */
  show(description = this.#description) {
    this.#description = description;
    if (this.#unanswered > 0 || this.#isHeld) return;
    const { ways, chosen, isChanged } = description;
    this.#values.set(ways[chosen].name, ways[chosen].value);
    this.#undo.hidden = !isChanged;

    // One word and one way with numbers are a switch, which moving a slider also turns on.
    const isSwitch =
      ways.length === 2 && ways[0].numbers.length === 0 && ways[1].numbers.length > 0;
    const isOff = isSwitch && chosen === 0;
    Object.assign(this.#switch, { hidden: !isSwitch, checked: !isOff });
    this.#state.textContent = isOff ? ways[0].name : "";
    this.#numbers.classList.toggle("off", isOff);
    this.#showChooser(ways, chosen);
    this.#chooser.hidden = isSwitch || ways.length < 2;
    this.#showSliders(ways[isSwitch ? 1 : chosen]);
  }

  #showChooser(ways, chosen) {
    const shown = [...this.#chooser.options].map(({ value }) => value);
    if (String(shown) !== String(ways.map(({ name }) => name))) {
      const options = ways.map(({ name, value }) =>
        make("option", { text: name, value: name, disabled: value === null }),
      );
      this.#chooser.replaceChildren(...options);
    }
    if (this.#chooser.selectedIndex !== chosen) this.#chooser.selectedIndex = chosen;
  }

  #showSliders(way) {
    if (JSON.stringify(way.numbers) !== JSON.stringify(this.#sliders.map(({ number }) => number))) {
      const onValue = (path) => (value) => this.#set(replaced(this.#wanted, path, value));
      this.#sliders = way.numbers.map((each) => new Slider(each, this.key, onValue(each.path)));
      this.#numbers.replaceChildren(...this.#sliders.map((slider) => slider.element));
    }
    this.#wanted = this.#valueOf(way);
    for (const slider of this.#sliders) slider.show(valueAt(this.#wanted, slider.number.path));
  }

  #valueOf(way) {
    return this.#values.get(way.name) ?? way.value;
  }

  #choose(index) {
    this.#await(this.steering.set(this.key, this.#valueOf(this.#description.ways[index])));
  }

  #set(value) {
    this.#wanted = value;
    this.#switch.checked = true;
    this.#state.textContent = "";
    this.#numbers.classList.remove("off");
    this.#await(this.steering.set(this.key, value));
  }

  async #await(change) {
    this.#unanswered++;
    const answer = await change;
    this.#unanswered--;
    if (answer) showMessage(this.#message, answer, this.key);
    this.show();
  }

  #holdUntilRelease() {
    this.#isHeld = true;
    const held = new AbortController();
    const release = () => {
      held.abort();
      this.#isHeld = false;
      this.show();
    };
    for (const event of ["pointerup", "pointercancel"]) {
      addEventListener(event, release, { signal: held.signal });
    }
  }
}
