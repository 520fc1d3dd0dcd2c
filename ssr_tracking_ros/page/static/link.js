// The socket to the server: it unpacks updates, acknowledges them, and reconnects by itself.

const FINISHED = 4000; // the server's close code, once the session was ended on purpose
const SILENCE_MS = 5000;
const RETRY_MS = 1000;

// `onUpdate` gets each update in order, with its JPEGs as bitmaps in `images`. `wish` gives the fields of the
// acknowledgement. `onStatus` gets "open", "down", "expired" or "finished".
export function connect({ onUpdate, onStatus, wish }) {
  let socket, watchdog;

  function open() {
    const own = (socket = new WebSocket(new URL("socket", location.href.replace(/^http/, "ws"))));
    let turn = Promise.resolve();
    own.binaryType = "arraybuffer";
    own.onopen = () => onStatus("open");
    own.onclose = (event) => drop(event.code);
    own.onmessage = ({ data }) => {
      expectMore();
      turn = turn.then(() => unpack(data)).then(onUpdate).catch(console.error);
      turn.then(() => own === socket && send({ action: "seen", ...wish() }));
    };
    expectMore();
  }

  // A radio link that has gone does not close the socket.
  function expectMore() {
    clearTimeout(watchdog);
    watchdog = setTimeout(drop, SILENCE_MS);
  }

  async function drop(code) {
    clearTimeout(watchdog);
    socket.onopen = socket.onclose = socket.onmessage = null;
    socket.close();
    if (code === FINISHED) return onStatus("finished");
    onStatus("down");
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    // A socket is not told why it was refused.
    const probe = await fetch(".", { method: "HEAD", signal: AbortSignal.timeout?.(SILENCE_MS) }).catch(() => null);
    if (probe?.status === 403) onStatus("expired");
    else open();
  }

  // Nothing is kept for later: by then, the robot is somewhere else.
  function send(message) {
    const isOpen = socket.readyState === WebSocket.OPEN;
    if (isOpen) socket.send(JSON.stringify(message));
    return isOpen;
  }

  open();
  return send;
}

async function unpack(buffer) {
  const bytes = new Uint8Array(buffer);
  let offset = bytes.indexOf(10) + 1;
  const update = { ...JSON.parse(new TextDecoder().decode(bytes.subarray(0, offset))), images: {} };
  for (const [name, size] of Object.entries(update.sizes)) {
    const jpeg = new Blob([bytes.subarray(offset, (offset += size))], { type: "image/jpeg" });
    update.images[name] = await createImageBitmap(jpeg);
  }
  return update;
}
