// One number of a setting: a slider, and a field that takes any value.

import { element, make } from "./figures.js";

const LEAST_STEPS = 400;

const tidy = (number) => Number(number.toPrecision(12));
const written = (number) =>
  number !== 0 && Math.abs(number) < 1e-3 ? number.toExponential() : String(number);

/** Returns the largest of 1, 2 or 5 times a power of ten that cuts the width finely enough. */
function stepFor(width) {
  const most = width / LEAST_STEPS;
  const power = 10 ** Math.floor(Math.log10(most));
  return tidy(power * ([5, 2].find((factor) => factor * power <= most) ?? 1));
}

function surroundingsOf(value, isWhole) {
  const unit = isWhole ? 10 : 1;
  return value === 0 ? [-unit, unit] : [Math.min(0, 2 * value), Math.max(0, 2 * value)];
}

export class Slider {
  #range = make("input", { type: "range" });
  #field = make("input", { type: "text", spellcheck: false, autocomplete: "off" });
  #span = null;
  #isTyping = false;

  /** `number` is the daemon's description. `onValue` gets a number, or typed text that is none. */
  constructor(number, key, onValue) {
    this.number = number;
    for (const input of [this.#range, this.#field]) {
      input.setAttribute("aria-label", `${key} ${number.label}`.trim());
      input.setAttribute("aria-describedby", `${key}-message`);
    }
    this.element = make("div", { className: "slider" });
    const label = number.label || number.unit;
    this.element.append(element("span", label), this.#range, this.#field);

    this.#range.addEventListener("input", () => {
      this.#field.value = written(this.#range.valueAsNumber);
      onValue(this.#range.valueAsNumber);
    });
    this.#field.addEventListener("input", () => {
      this.#isTyping = true;
    });
    this.#field.addEventListener("blur", () => {
      this.#isTyping = false;
    });
    this.#field.addEventListener("change", () => {
      this.#isTyping = false;
      const text = this.#field.value.trim();
      onValue(text && Number.isFinite(Number(text)) ? Number(text) : text);
    });
  }

  show(value) {
    if (!(value >= this.#span?.[0] && value <= this.#span[1])) this.#spanTo(value);
    this.#range.value = value;
    if (!this.#isTyping && this.#field.value !== written(value)) this.#field.value = written(value);
  }

  /** The span changes only for a value outside it, so it holds still under the hand. */
  #spanTo(value) {
    const { span, limits, isWhole } = this.number;
    const around = surroundingsOf(value, isWhole);
    const ends = span && value >= span[0] && value <= span[1] ? span : [...(span ?? []), ...around];
    this.#span = [Math.max(Math.min(...ends), limits[0]), Math.min(Math.max(...ends), limits[1])];
    const [low, high] = this.#span;
    const step = isWhole ? 1 : stepFor(high - low);
    const [min, max] = [Math.ceil(tidy(low / step)), Math.floor(tidy(high / step))];
    Object.assign(this.#range, { step, min: tidy(min * step), max: tidy(max * step) });
  }
}
