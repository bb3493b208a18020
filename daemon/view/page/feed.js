// Polls the daemon for pictures and for its status.

const RETRY_MS = 700;
const TIMEOUT_MS = 8000;

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

class Refusal extends Error {}

async function get(path) {
  const response = await fetch(path, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (response.status === 403) throw new Refusal(await response.text());
  if (!response.ok) throw new Error(response.statusText);
  return response;
}

/** Splits off the first line. */
function split(bytes) {
  const end = bytes.indexOf(10);
  return [new TextDecoder().decode(bytes.subarray(0, end)), bytes.subarray(end + 1)];
}

/** A message is a line of JSON, and then bytes. */
function parseMessage(message) {
  const [metadata, bytes] = split(message);
  return { ...JSON.parse(metadata), bytes };
}

const getBytes = async (path) => new Uint8Array(await (await get(path)).arrayBuffer());

export const getMessage = async (path) => parseMessage(await getBytes(path));

/** A reply is a line with the picture's id, and a message with a byte for each pixel. */
function parseFrame(reply) {
  const [id, message] = split(reply);
  const { bytes, ...frame } = parseMessage(message);
  return { ...frame, id, counts: bytes };
}

/**
 * Follows an output until `stop` is aborted. While `isWanted()` is false it asks for nothing, so the
 * daemon makes nothing. A frame is handed on with its details, so that a zoomed picture does not flicker.
 */
export async function followFrames(output, stop, { isWanted, detailsOf, onFrame }) {
  // The daemon keeps the result of the shown picture under this page's name.
  const page = crypto.getRandomValues(new Uint32Array(2)).join("x");
  const isShowing = () => isWanted() && !stop.aborted;
  for (let id = ""; !stop.aborted; ) {
    const reply = isWanted()
      ? await getBytes(`view/frame/${output}?${id}&page=${page}`).catch(() => sleep(RETRY_MS))
      : await sleep(100);
    if (!reply?.length || !isShowing()) continue;
    const frame = parseFrame(reply);
    const details = await detailsOf(frame);
    if (!isShowing()) continue;
    id = frame.id;
    onFrame(frame, details);
  }
}

/** `onLost` gets the daemon's reason if it refused, and otherwise nothing. */
export async function followStatus(onStatus, onLost) {
  for (;;) {
    if (!document.hidden) {
      await get("view/status")
        .then((response) => response.json())
        .then(onStatus, (error) => onLost(error instanceof Refusal ? error.message : null));
    }
    await sleep(1000);
  }
}
