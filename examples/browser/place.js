// Runs in each frame. Works out where the frame is on screen.
/* oxlint-disable no-unused-vars -- The scripts in a frame share one scope. */

/**
 * @typedef {{x: number, y: number, w: number, h: number}} Rect
 * @typedef {{x: number, y: number, scale: number, view: Rect}} Place
 *   A frame's point p is on screen at (x, y) + p * scale. `view` is the part of the frame that is on screen.
 * @typedef {{zoom: number, left: number, top: number}} Outside What only the worker knows of the top frame's place.
 */

/** Where the pointer last was, in the window and in the viewport.
 * @type {{sizes: string, outer: DOMPoint, inner: DOMPoint} | undefined} */
let pointer;
let lastZoom = 1;
let position = { screenX, screenY, since: 0 };

const sizes = () => [outerWidth, outerHeight, innerWidth, innerHeight].join();

function notePosition() {
  if (position.screenX !== screenX || position.screenY !== screenY)
    position = { screenX, screenY, since: performance.now() };
}

/** Where the viewport is in the window. Until a pointer event tells, assume no panel beside or below it. */
function viewportInset() {
  if (pointer?.sizes === sizes()) {
    return { x: pointer.outer.x - pointer.inner.x * lastZoom, y: pointer.outer.y - pointer.inner.y * lastZoom };
  }
  const border = (outerWidth - innerWidth * lastZoom) / 2;
  return { x: border, y: outerHeight - innerHeight * lastZoom - border };
}

/** @param {PointerEvent} event */
function pointed(event) {
  if (!event.isTrusted || !visualViewport || (event.movementX === 0 && event.movementY === 0)) return;
  notePosition();
  // An event from before the window moved says nothing about where it is.
  if (event.timeStamp < position.since) return;
  const before = viewportInset();
  const { offsetLeft, offsetTop, scale } = visualViewport;
  const inner = new DOMPoint((event.clientX - offsetLeft) * scale, (event.clientY - offsetTop) * scale);
  pointer = { sizes: sizes(), inner, outer: new DOMPoint(event.screenX - screenX, event.screenY - screenY) };
  const after = viewportInset();
  if (Math.hypot(after.x - before.x, after.y - before.y) > 2) changed();
}

/** @param {Outside} outside @returns {Place} */
function placeOfTop({ zoom, left, top }) {
  lastZoom = zoom;
  notePosition();
  const inset = viewportInset();
  const { offsetLeft: x, offsetTop: y, width, height, scale: pinch } = /** @type {VisualViewport} */ (visualViewport);
  const scale = zoom * pinch;
  return { x: left + inset.x - x * scale, y: top + inset.y - y * scale, scale, view: { x, y, w: width, h: height } };
}

/** @type {(frame: HTMLElement, view: DOMRect, place: Place) => Place} */
function placeOfChild(frame, view, place) {
  const box = frame.getBoundingClientRect();
  const style = getComputedStyle(frame);
  const scale = box.width / frame.offsetWidth;
  const left = box.left + (frame.clientLeft + parseFloat(style.paddingLeft)) * scale;
  const top = box.top + (frame.clientTop + parseFloat(style.paddingTop)) * scale;
  return {
    x: place.x + left * place.scale,
    y: place.y + top * place.scale,
    scale: place.scale * scale,
    view: { x: (view.x - left) / scale, y: (view.y - top) / scale, w: view.width / scale, h: view.height / scale },
  };
}
