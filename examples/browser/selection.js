// Runs in each frame. Reads the selection.
/* oxlint-disable no-unused-vars -- The scripts in a frame share one scope. */

/** @typedef {{number: number, text: string, rects: Rect[]}} Passage */

/** The last selection. Its ends are live ranges, which follow the page's edits. */
let passage = { number: 0, ends: [new Range(), new Range()] };

/** Selection.toString() would include hidden text and form fields.
 * @type {(drawing: Drawing, inView: Piece[], place: Place, limit: number) => Passage | null} */
function readSelection(drawing, inView, place, limit) {
  const range = getSelection()?.getComposedRanges({ shadowRoots: drawing.shadowRoots })[0];
  if (!range || range.collapsed) return null;
  const ends = [pointAt(range.startContainer, range.startOffset), pointAt(range.endContainer, range.endOffset)];
  const [start, end] = ends.map((point) => positionOf(drawing, point));
  if (!start || !end) return null;

  /** @type {(piece: Piece | null) => Piece[]} */
  const selectedPart = (piece) => {
    if (!piece || piece.entry.index < start.index || piece.entry.index > end.index) return [];
    if (getComputedStyle(/** @type {Element} */ (piece.entry.parent?.node)).userSelect === "none") return [];
    const from = Math.max(piece.from, piece.entry.index === start.index ? start.offset : 0);
    const to = Math.min(piece.to, piece.entry.index === end.index ? end.offset : Infinity);
    return from < to ? [{ ...piece, from, to }] : [];
  };
  const entries = drawing.entries.slice(start.index, end.index + 1).values();
  const pieces = entries.flatMap((entry) => selectedPart(drawing.piece(entry, "reach")));
  const text = textOf(drawing, pieces, limit);
  if (!text) return null;

  const rects = [];
  // A document is hidden when its window is minimized or covered.
  for (const piece of document.hidden ? [] : inView.flatMap(selectedPart)) {
    const { view } = drawing.look(piece.entry.parent);
    for (const line of drawing.range(piece).getClientRects()) {
      const { x, y, width, height } = overlap(line, view);
      const { scale } = place;
      if (width > 0 && height > 0)
        rects.push({ x: place.x + x * scale, y: place.y + y * scale, w: width * scale, h: height * scale });
    }
  }
  // R9.1: a new passage gets a new id.
  const same = passage.ends.every(
    (old, i) => old.startContainer === ends[i].startContainer && old.startOffset === ends[i].startOffset,
  );
  if (!same) passage = { number: passage.number + 1, ends };
  return { number: passage.number, text, rects };
}

/** @type {(node: Node, offset: number) => Range} */
function pointAt(node, offset) {
  const point = new Range();
  point.setStart(node, offset);
  point.collapse(true);
  return point;
}

/** @type {(drawing: Drawing, point: Range) => {index: number, offset: number} | undefined} */
function positionOf(drawing, { startContainer: container, startOffset: offset }) {
  /** @param {Node} node */
  const entryOf = (node) => drawing.entries.find((entry) => entry.node === node);
  const next = container instanceof Text ? container : container.childNodes[offset];
  const index = next
    ? entryOf(next)?.index
    : entryOf(container instanceof ShadowRoot ? container.host : container)?.end;
  return index === undefined ? undefined : { index, offset: container instanceof Text ? offset : 0 };
}
