// Sends commands to the daemon, under the token that came with the page's address.

import { sleep } from "./feed.js";

/** Changes come no faster than pictures do. */
const PAUSE_MS = 60;
/** Each change that a recording sees adds all the settings to its side file. */
const PAUSE_WHILE_RECORDING_MS = 500;

/** The token leaves the address bar, so that a link or a screenshot does not pass it on. */
function takeToken() {
  const choices = new URLSearchParams(location.hash.slice(1));
  if (!choices.has("token")) return;
  sessionStorage.setItem("token", choices.get("token"));
  choices.delete("token");
  history.replaceState(null, "", `#${choices}`);
}

export class Steering {
  /** The newest change of each key that has yet to be sent, and what resolves with its answer. */
  #waiting = new Map();
  #isSending = false;
  #state = null;

  /** `onState` gets the daemon's controls after each answer, and `onRefusal` why it has none. */
  constructor({ onState, onRefusal }) {
    Object.assign(this, { onState, onRefusal });
    takeToken();
    addEventListener("hashchange", takeToken);
  }

  /** Others may change the settings too. */
  async follow() {
    for (;;) {
      if (sessionStorage.getItem("token") && !document.hidden) await this.order("status");
      await sleep(1000);
    }
  }

  /** Returns the answer, which has an `error` if the command failed. */
  order(command, details = {}) {
    return this.#post("command", JSON.stringify({ command, ...details }));
  }

  /** Returns the answer, or null if a newer change of the key has taken this one's place. */
  set(key, value) {
    return this.#inTurn(key, () => this.order("set", { set: [`${key}=${JSON.stringify(value)}`] }));
  }

  undo(key) {
    return this.#inTurn(key, () => this.#post("undo", key));
  }

  #inTurn(key, send) {
    return new Promise((resolve) => {
      this.#waiting.get(key)?.resolve(null);
      this.#waiting.set(key, { send, resolve });
      if (!this.#isSending) this.#sendWaiting();
    });
  }

  /** One change is under way at a time, so a fast hand or a slow link builds no queue. */
  async #sendWaiting() {
    this.#isSending = true;
    for (const [key, { send, resolve }] of this.#waiting) {
      this.#waiting.delete(key);
      const isRecording = this.#state?.recorders.some(({ state }) => state === "recording");
      const pause = sleep(isRecording ? PAUSE_WHILE_RECORDING_MS : PAUSE_MS);
      resolve(await send());
      await pause;
    }
    this.#isSending = false;
  }

  async #post(route, body) {
    const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}` };
    let answer;
    try {
      const response = await fetch(`view/${route}`, { method: "POST", headers, body });
      answer = response.ok ? await response.json() : { error: await response.text() };
      if (response.status === 403) {
        this.#state = null;
        this.onRefusal(answer.error);
      }
    } catch {
      return { error: "the daemon does not answer" };
    }
    // Answers may overtake each other.
    if (answer.generation >= (this.#state?.generation ?? 0)) {
      this.#state = answer;
      this.onState(answer);
    }
    return answer;
  }
}
