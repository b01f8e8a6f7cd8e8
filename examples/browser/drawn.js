// Runs in each frame. Finds the text that the user can see, and where it is.
/* oxlint-disable no-unused-vars -- The scripts in a frame share one scope. */

/**
 * @typedef {object} Entry A node as it is drawn: shadow trees are in place, and slots are filled.
 * @property {Node} node
 * @property {Entry | null} parent
 * @property {number} index Its place among all the entries.
 * @property {number} end The index after its last descendant.
 * @property {number} breaks How many <br> elements come before it.
 * @property {Look} [look]
 *
 * @typedef {object} Look What an element and its ancestors do to its content.
 * @property {boolean} hidden The content is not drawn, or is in a form field.
 * @property {DOMRect} view Where content is on screen.
 * @property {DOMRect} reach Where content is on screen or can be scrolled to.
 * @property {Node} block The element that gives it a line of its own.
 * @property {HTMLTableCellElement} [cell] The table cell that it is in.
 * @property {Mark[]} marks The superscripts, subscripts and strikes that it is in, from the outermost.
 * @property {string | null} background The colour behind it, if that is known.
 *
 * @typedef {object} Piece A part of a text node.
 * @property {Entry} entry
 * @property {number} from
 * @property {number} to
 * @property {{from: number, to: number}} [shown] All that shows of the node, if the page cuts its line off.
 *
 * @typedef {{open: string, close: string}} Mark How a style that changes the meaning is written in plain text.
 */

const FIELDS = "input, textarea, select, [role=textbox], [role=searchbox]";
const PARAGRAPHS = new Set(["p", "li", "dd", "tr", "pre"]);
const TRANSPARENT = /^rgba\(.*, 0\)$/;

/** @type {(a: DOMRect, b: DOMRect) => DOMRect} */
function overlap(a, b) {
  const left = Math.max(a.left, b.left);
  const top = Math.max(a.top, b.top);
  const width = Math.min(a.right, b.right) - left;
  const height = Math.min(a.bottom, b.bottom) - top;
  return new DOMRect(left, top, Math.max(width, 0), Math.max(height, 0));
}

/** Text for screen readers is often kept in a box of one pixel. @param {DOMRect} box */
const isLegible = (box) => box.width > 1 && box.height > 3;

/** The box, with all that scrolling could bring into it. @type {(box: DOMRect, scroller: Element) => DOMRect} */
function scrollArea(box, scroller) {
  const across = scroller.scrollWidth - scroller.clientWidth;
  const down = scroller.scrollHeight - scroller.clientHeight;
  return new DOMRect(box.x - across, box.y - down, box.width + 2 * across, box.height + 2 * down);
}

/** @type {(element: Element, style: CSSStyleDeclaration, inherited: Mark[]) => Mark[]} */
function marksOf(element, style, inherited) {
  // A strike does not reach into an inline box.
  const marks = inherited.filter((mark) => mark.open !== "~~" || !style.display.startsWith("inline-"));
  if (style.textDecorationLine.includes("line-through")) marks.push({ open: "~~", close: "~~" });
  if (element.localName === "sup" || style.verticalAlign === "super") marks.push({ open: "^{", close: "}" });
  if (element.localName === "sub") marks.push({ open: "_{", close: "}" });
  return marks;
}

/** One frame's content, at one moment. */
class Drawing {
  /** @type {Entry[]} */ entries = [];
  /** @type {ShadowRoot[]} */ shadowRoots = [];
  #breaks = 0;
  #range = new Range();
  /** @type {Look} */ #outermost;

  /** @param {DOMRect} view The part of the frame that is on screen. */
  constructor(view) {
    const reach = scrollArea(new DOMRect(0, 0, innerWidth, innerHeight), document.scrollingElement ?? document.body);
    reach.y = -scrollY;
    const isLight = window === top && getComputedStyle(document.documentElement).colorScheme === "normal";
    this.#outermost = {
      hidden: false,
      view,
      reach,
      block: document,
      marks: [],
      background: isLight ? "rgb(255, 255, 255)" : null,
    };
    this.#add(document, null);
  }

  /** @param {Node} node @param {Entry | null} parent */
  #add(node, parent) {
    if (node instanceof HTMLBRElement) this.#breaks++;
    const entry = { node, parent, index: this.entries.length, end: 0, breaks: this.#breaks };
    this.entries.push(entry);
    const shadow = node instanceof HTMLElement ? chrome.dom.openOrClosedShadowRoot(node) : null;
    if (shadow) this.shadowRoots.push(shadow);
    const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    for (const child of assigned) this.#add(child, entry);
    if (assigned.length === 0) {
      for (let child = (shadow ?? node).firstChild; child; child = child.nextSibling) this.#add(child, entry);
    }
    entry.end = this.entries.length;
  }

  /** Styles are slow to ask for, so this is worked out only for what is in view or selected.
   * @param {Entry | null} entry @returns {Look} */
  look(entry) {
    if (!(entry?.node instanceof Element)) return this.#outermost;
    if (entry.look) return entry.look;
    const element = entry.node;
    const style = getComputedStyle(element);
    const look = (entry.look = { ...this.look(entry.parent) });
    look.hidden ||= element.matches(FIELDS) || (element instanceof HTMLElement && element.isContentEditable);
    if (style.display === "contents") return look;

    look.hidden ||= !element.checkVisibility() || style.contentVisibility === "hidden" || Number(style.opacity) < 0.05;
    look.hidden ||= /^(inset\((50|100)%|circle\(0(px|%))/.test(style.clipPath) || style.filter.includes("opacity(0)");
    look.hidden ||= Number(/blur\(([\d.]+)px/.exec(style.filter)?.[1]) >= 2;
    if (!/^(inline|ruby)/.test(style.display)) look.block = element;
    if (element instanceof HTMLTableCellElement) look.cell = element;
    look.marks = marksOf(element, style, look.marks);
    // A positioned element may lie over a picture that is none of its ancestors.
    if (style.position !== "static") look.background = null;
    if (!TRANSPARENT.test(style.backgroundColor)) look.background = style.backgroundColor;
    if (style.backgroundImage !== "none") look.background = null;

    if (style.position === "absolute" || style.position === "fixed") {
      look.hidden ||= style.getPropertyValue("clip") !== "auto";
      // Only its containing block clips it.
      let container = entry.parent;
      while (container && container.node !== /** @type {HTMLElement} */ (element).offsetParent)
        container = container.parent;
      ({ view: look.view, reach: look.reach } = this.look(container));
    }
    const root = document.documentElement;
    const isViewport = element === root || (element === document.body && getComputedStyle(root).overflow === "visible");
    if (style.overflowY !== "visible" && style.display !== "inline" && !isViewport) {
      const box = element.getBoundingClientRect();
      look.view = overlap(look.view, box);
      look.reach = overlap(look.reach, box);
      if (/auto|scroll/.test(style.overflow) && isLegible(look.reach)) look.reach = scrollArea(box, element);
    }
    return look;
  }

  /** The entries, but for paragraphs above and below the view. Other elements too often hold something fixed. */
  *nearView() {
    const { top, bottom } = this.#outermost.view;
    for (let index = 0; index < this.entries.length; index++) {
      const entry = this.entries[index];
      const { node } = entry;
      const box = node instanceof Element && PARAGRAPHS.has(node.localName) && node.getBoundingClientRect();
      if (box && box.height > 0 && (box.bottom < top || box.top > bottom)) index = entry.end - 1;
      else yield entry;
    }
  }

  /** Whether an image or a frame shows within an area. @param {Entry} entry @param {"view" | "reach"} area */
  shows(entry, area) {
    const element = /** @type {Element} */ (entry.node);
    const look = this.look(entry);
    const box = overlap(element.getBoundingClientRect(), look[area]);
    return !look.hidden && isLegible(box) && element.checkVisibility({ visibilityProperty: true });
  }

  /** A range over the piece, which is good until the next call. @param {Piece} piece */
  range({ entry, from, to }) {
    this.#range.setStart(entry.node, from);
    this.#range.setEnd(entry.node, to);
    return this.#range;
  }

  /** The lines of a text node that show within an area. @param {Entry} entry @param {"view" | "reach"} area */
  piece(entry, area) {
    const { node, parent } = entry;
    if (!(node instanceof Text && parent?.node instanceof Element)) return null;
    /** @type {(from: number, to: number) => DOMRect} */
    const boxOf = (from, to) => this.range({ entry, from, to }).getBoundingClientRect();
    const box = boxOf(0, node.length);
    // A space at the end of a line has no width.
    if (box.width === 0 && node.data.trim() === "") box.width = 2;
    if (area === "view" && !isLegible(overlap(box, this.#outermost.view))) return null;

    const look = this.look(parent);
    const style = getComputedStyle(parent.node);
    const colour = style.webkitTextFillColor;
    const blendsIn = (TRANSPARENT.test(colour) || colour === look.background) && style.backgroundClip !== "text";
    const masked = style.visibility !== "visible" || style.getPropertyValue("-webkit-text-security") !== "none";
    const folded = parent.node.matches("details:not([open])");
    if (look.hidden || blendsIn || masked || folded || !isLegible(overlap(box, look[area]))) return null;

    // Of a single line that sticks out of its box, keep the characters that are inside it.
    const { left, right } = look.reach;
    if (style.whiteSpace === "nowrap" && (box.left < left - 1 || box.right > right + 1)) {
      /** @param {DOMRect} part */
      const shows = (part) => part.right > left + 1 && part.left < right - 1;
      const from = firstOffset(node, (offset) => shows(boxOf(0, offset + 1)));
      const to = firstOffset(node, (offset) => !shows(boxOf(offset, node.length)));
      return { entry, from, to, shown: { from, to } };
    }

    const { top, bottom } = look[area];
    const from = box.top >= top ? 0 : firstOffset(node, (offset) => boxOf(0, offset + 1).bottom > top + 1);
    const to =
      box.bottom <= bottom ? node.length : firstOffset(node, (offset) => boxOf(offset, node.length).top > bottom - 1);
    return { entry, from, to };
  }
}

/** A binary search, since one node can be a whole file.
 * @type {(node: Text, isPast: (offset: number) => boolean) => number} */
function firstOffset(node, isPast) {
  let [low, high] = [0, node.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isPast(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
