// Runs in each frame. Writes what is drawn as plain text that means the same.
/* oxlint-disable no-unused-vars -- The scripts in a frame share one scope. */

/** Blocks get lines of their own, and a table's cells are set apart by tabs. 10⁶ is written as 10^6, and
 * struck text as ~~text~~. It stops soon after the limit.
 * @type {(drawing: Drawing, pieces: Iterable<Piece>, limit: number) => string} */
function textOf(drawing, pieces, limit) {
  let text = "";
  /** @type {Set<HTMLTableCellElement | undefined>} */ const cells = new Set();
  /** @type {Entry | undefined} */ let previous;
  let before = drawing.look(null);
  for (const piece of pieces) {
    const look = drawing.look(piece.entry.parent);
    const isApart = look.block !== before.block || piece.entry.breaks !== previous?.breaks;
    if (before.struck && (isApart || !look.struck)) text += "~~";
    if (text && isApart) text = withGap(text, before.cell, look.cell);
    if (look.struck && (isApart || !before.struck)) text += "~~";
    if (look.raised && !before.raised) text += "^";
    text += wordsOf(piece, text);
    if (text) cells.add(look.cell);
    [previous, before] = [piece.entry, look];
    if (text.length > limit + 1) break;
  }
  // If it goes on from one cell to another, the first must stand in its own column too.
  const [first, second] = cells;
  const indent = first && second ? "\t".repeat(first.cellIndex) : "";
  if (text.length > limit + 1) return (indent + text).slice(0, limit + 1);
  return indent + text.trimEnd() + (before.struck ? "~~" : "");
}

/** A piece's text, with its spaces as they are drawn after the text so far.
 * @type {(piece: Piece, soFar: string) => string} */
function wordsOf({ entry, from, to, cutOffAt }, soFar) {
  const words = /** @type {Text} */ (entry.node).data.slice(from, to) + (to === cutOffAt ? "…" : "");
  if (getComputedStyle(/** @type {Element} */ (entry.parent?.node)).whiteSpaceCollapse !== "collapse") return words;
  const collapsed = words.replace(/[ \t\r\n]+/g, " ");
  return ["", " ", "\t", "\n"].includes(soFar.slice(-1)) ? collapsed.trimStart() : collapsed;
}

/** Adds the line break or the tabs that lead from one block to the next. Either may be in a table's cell.
 * @type {(text: string, from?: HTMLTableCellElement, to?: HTMLTableCellElement) => string} */
function withGap(text, from, to) {
  if (from && to && from !== to && from.parentNode === to.parentNode) {
    const tabs = "\t".repeat(Math.abs(to.cellIndex - from.cellIndex));
    return (text.endsWith(" ") ? text.slice(0, -1) : text) + tabs;
  }
  const ended = text.endsWith("\n") ? text : `${text.trimEnd()}\n`;
  return ended + "\t".repeat(to?.cellIndex ?? 0);
}
