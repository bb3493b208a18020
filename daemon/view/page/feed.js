// Polls the daemon for pictures and for its status.

const RETRY_MS = 700;
const TIMEOUT_MS = 8000;

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

class Refusal extends Error {}

async function get(path) {
  const response = await fetch(path, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (response.status === 403) throw new Refusal(await response.text());
  if (!response.ok) throw new Error(response.statusText);
  return response;
}

/** A reply is a line with the picture's id, a line of JSON, and a byte for each pixel. */
function parseFrame(bytes) {
  const idEnd = bytes.indexOf(10);
  const metadataEnd = bytes.indexOf(10, idEnd + 1);
  const [id, metadata] = new TextDecoder().decode(bytes.subarray(0, metadataEnd)).split("\n");
  return { ...JSON.parse(metadata), id, counts: bytes.subarray(metadataEnd + 1) };
}

/**
 * Follows an output until `stop` is aborted. While `isWanted()` is false it asks for nothing, so the
 * daemon makes nothing.
 */
export async function followFrames(output, stop, isWanted, onFrame) {
  for (let id = ""; !stop.aborted; ) {
    const bytes = isWanted()
      ? await get(`view/frame/${output}?${id}`)
          .then((response) => response.arrayBuffer())
          .catch(() => sleep(RETRY_MS))
      : await sleep(100);
    if (!bytes?.byteLength || !isWanted() || stop.aborted) continue;
    const frame = parseFrame(new Uint8Array(bytes));
    id = frame.id;
    onFrame(frame);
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
