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

const sizes = () => [outerWidth, outerHeight, innerWidth, innerHeight].join();

/** @param {PointerEvent} event */
function pointed(event) {
  if (!event.isTrusted || !visualViewport || (event.movementX === 0 && event.movementY === 0)) return;
  if (pointer?.sizes !== sizes()) changed();
  const { offsetLeft, offsetTop, scale } = visualViewport;
  const inner = new DOMPoint((event.clientX - offsetLeft) * scale, (event.clientY - offsetTop) * scale);
  pointer = { sizes: sizes(), inner, outer: new DOMPoint(event.screenX - screenX, event.screenY - screenY) };
}

/** Only a pointer event says where the viewport is in the window. Until one comes, assume no panel beside or below it.
 * @param {Outside} outside @returns {Place} */
function placeOfTop({ zoom, left, top }) {
  const border = (outerWidth - innerWidth * zoom) / 2;
  let inset = { x: border, y: outerHeight - innerHeight * zoom - border };
  if (pointer?.sizes === sizes()) {
    inset = { x: pointer.outer.x - pointer.inner.x * zoom, y: pointer.outer.y - pointer.inner.y * zoom };
  }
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
