// The picture, and the clicks and drags on it. It stands still while a finger is down.

const SHORTEST_DRAG = { mouse: 6, touch: 14 }; // CSS pixels; anything shorter is a click

export function paint(canvas, image) {
  if (canvas.width !== image.width || canvas.height !== image.height) {
    Object.assign(canvas, { width: image.width, height: image.height });
  }
  canvas.getContext("2d").drawImage(image, 0, 0);
  image.close();
}

// `onPress(stamp)` says whether a gesture may begin. `onRelease(stamp, box)` gets shares of the picture; a click has
// no size.
export function createStage(canvas, mark, { onPress, onRelease }) {
  let stamp = null; // of the picture on the canvas
  let waiting = null; // the newest picture, while the canvas stands still
  let press = null;

  function show(image, itsStamp) {
    waiting?.image.close();
    waiting = { image, stamp: itsStamp };
    if (!press) thaw();
  }

  function thaw() {
    if (!waiting) return;
    document.documentElement.style.setProperty("--ratio", waiting.image.width / waiting.image.height);
    paint(canvas, waiting.image);
    canvas.dataset.stamp = stamp = waiting.stamp;
    waiting = null;
  }

  function cancel() {
    press = null;
    mark.hidden = true;
    thaw();
  }

  function place(event) {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    const within = (share) => Math.min(Math.max(share, 0), 1);
    return [within((event.clientX - left) / width), within((event.clientY - top) / height)];
  }

  function follow(event) {
    const moved = Math.hypot(event.clientX - press.event.clientX, event.clientY - press.event.clientY);
    const isDrag = moved >= (SHORTEST_DRAG[event.pointerType] ?? SHORTEST_DRAG.touch);
    const [x0, y0] = press.at;
    const [x1, y1] = isDrag ? place(event) : press.at;
    const box = [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
    const [left, top, width, height] = box.map((share) => `${100 * share}%`);
    Object.assign(mark.style, { left, top, width, height });
    mark.classList.toggle("click", !isDrag);
    mark.hidden = false;
    return box;
  }

  const isPressed = (event) => press?.event.pointerId === event.pointerId;
  canvas.onpointerdown = (event) => {
    if (press) return cancel(); // a second finger is zooming
    if (!event.isPrimary || event.button !== 0 || stamp === null || !onPress(stamp)) return;
    canvas.setPointerCapture(event.pointerId);
    press = { event, at: place(event) };
    follow(event);
  };
  canvas.onpointermove = (event) => isPressed(event) && follow(event);
  canvas.onpointerup = (event) => {
    if (!isPressed(event)) return;
    onRelease(stamp, follow(event));
    cancel();
  };
  canvas.onpointercancel = canvas.onlostpointercapture = cancel;
  // Or a quick drag ends in an unseen fling, which swallows the next tap.
  canvas.addEventListener("touchmove", (event) => press && event.preventDefault(), { passive: false });
  canvas.oncontextmenu = (event) => event.pointerType !== "touch"; // a long press is the start of a drag

  return { show, cancel, isHeld: () => press !== null };
}
