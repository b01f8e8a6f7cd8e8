// Runs in each frame, out of the page's reach. tab.js calls identifyFrame and readFrame.
/* oxlint-disable no-unused-vars -- The scripts in a frame share one scope. */

/**
 * @typedef {{number: number, role: string, title: string, url?: string}} Item A heading, a link or an image.
 * @typedef {{index: number, displayed: boolean, focused: boolean, place: Place | null}} ChildFrame
 * @typedef {{selection: number, text: number, title: number, items: Record<string, number>}} Limits
 * @typedef {{title: string, url: string, hasFocus: boolean, text: string, items: Item[]} & Selected} Content
 * @typedef {{hasSelection: boolean, selection: Passage?}} Selected A selection may have no text that can be shared.
 * @typedef {{password: boolean, frames: ChildFrame[], content: Content | null}} Reading
 */

const ROLES = { Heading: "h1, h2, h3, h4, h5, h6, [role=heading]", Link: "a[href]" };

let lastNumber = 0;
/** @type {WeakMap<Node, number>} */ const numbers = new WeakMap();
/** A field stays a password field when a "show" button changes its type. @type {WeakSet<Node>} */
const passwordFields = new WeakSet();

/** A frame and its parent can both work this out, across origins too. It is -1 in a shadow tree.
 * @type {(parent: Window, child: Window | null) => number} */
function frameIndex(parent, child) {
  return Array.from({ length: parent.length }, (_, index) => parent[index]).findIndex((frame) => frame === child);
}

function identifyFrame() {
  const path = [];
  for (let /** @type {Window} */ frame = window; frame !== top; frame = frame.parent) {
    path.unshift(frameIndex(frame.parent, frame));
  }
  return { path, urls: [location.href, origin] };
}

/** @param {Node} node */
function isShownPassword(node) {
  if (!(node instanceof HTMLInputElement)) return false;
  if (node.type === "password" || /(current|new)-password/.test(node.autocomplete)) passwordFields.add(node);
  return passwordFields.has(node) && node.checkVisibility({ visibilityProperty: true });
}

/** With no place, this only looks for a password field.
 * @type {(where: Place | Outside | null, limits: Limits) => Reading | null} */
function readFrame(where, limits) {
  told = false;
  // A password field may be yet to come.
  if (window === top && document.readyState === "loading") return null;
  const place = where && "zoom" in where ? placeOfTop(where) : where;
  const view = new DOMRect(place?.view.x, place?.view.y, place?.view.w, place?.view.h);
  const drawing = new Drawing(overlap(view, new DOMRect(0, 0, innerWidth, innerHeight)));
  listen(drawing.shadowRoots);
  if (drawing.entries.some(({ node }) => isShownPassword(node))) return { password: true, frames: [], content: null };

  const frames = [];
  for (const entry of drawing.entries) {
    const frame = entry.node;
    if (!(frame instanceof HTMLIFrameElement || frame instanceof HTMLFrameElement)) continue;
    frames.push({
      index: frameIndex(window, frame.contentWindow),
      displayed: frame.checkVisibility({ visibilityProperty: true }),
      focused: frame === /** @type {Document | ShadowRoot} */ (frame.getRootNode()).activeElement,
      place: place && drawing.shows(entry, "reach") ? placeOfChild(frame, drawing.look(entry).view, place) : null,
    });
  }
  if (!place) return { password: false, frames, content: null };

  const inView = [...drawing.nearView()].flatMap((entry) => drawing.piece(entry, "view") ?? []);
  const text = textOf(drawing, inView, limits.text);
  const items = readItems(drawing, inView, limits);
  const selection = readSelection(drawing, inView, place, limits.selection);
  const hasSelection = getSelection()?.type === "Range";
  const about = { title: document.title, url: location.href, hasFocus: document.hasFocus() };
  return { password: false, frames, content: { ...about, text, items, hasSelection, selection } };
}

/** @param {Node} node */
const numberOf = (node) => numbers.getOrInsertComputed(node, () => ++lastNumber);

/** One more of a role than its limit tells the worker that there are more.
 * @type {(drawing: Drawing, inView: Piece[], limits: Limits) => Item[]} */
function readItems(drawing, inView, limits) {
  const items = [];
  for (const [role, selector] of Object.entries(ROLES)) {
    const groups = Map.groupBy(inView, ({ entry }) => {
      let owner = entry.parent;
      while (owner && !(owner.node instanceof Element && owner.node.matches(selector))) owner = owner.parent;
      return owner?.node;
    });
    groups.delete(undefined);
    for (const [node, pieces] of groups.entries().take(limits.items[role] + 1)) {
      const url = node instanceof HTMLAnchorElement ? node.href : undefined;
      if (node) items.push({ number: numberOf(node), role, title: textOf(drawing, pieces, limits.title), url });
    }
  }
  const images = drawing.nearView().filter(({ node }) => node instanceof HTMLImageElement);
  for (const { node } of images.filter((entry) => drawing.shows(entry, "view")).take(limits.items.Image + 1)) {
    const { alt: title, currentSrc: url } = /** @type {HTMLImageElement} */ (node);
    items.push({ number: numberOf(node), role: "Image", title, url: url.startsWith("data:") ? "" : url });
  }
  return items;
}
