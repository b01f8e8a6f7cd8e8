// Runs in each frame. Writes what is drawn as plain text that means the same.
/* oxlint-disable no-unused-vars -- The scripts in a frame share one scope. */

/** @typedef {{words: string, cell?: HTMLTableCellElement}} Block A paragraph or a line, and the cell that it is in. */

/** Each block gets a line, except that the cells of a row share one, with a tab for each column. Text that is
 * over the limit keeps one character more, which tells answer.js to mark the cut.
 * @type {(drawing: Drawing, pieces: Iterable<Piece>, limit: number) => string} */
function textOf(drawing, pieces, limit) {
  const blocks = blocksOf(drawing, pieces, limit);
  const cells = blocks.flatMap((block) => block.cell ?? []);
  // Columns count from the first one that has text, so a gutter beside code adds no tabs.
  const firstColumns = new Map();
  for (const [table, itsCells] of Map.groupBy(cells, (cell) => cell.closest("table"))) {
    firstColumns.set(table, Math.min(...itsCells.map(columnOf)));
  }

  let text = "";
  /** @type {HTMLTableCellElement | undefined} */ let previousCell;
  for (const { words, cell } of blocks) {
    const isNewCell = cell && cell !== previousCell;
    if (isNewCell && previousCell?.parentNode === cell.parentNode) {
      text += "\t".repeat(Math.max(columnOf(cell) - columnOf(previousCell), 1));
    } else {
      if (text && !text.endsWith("\n")) text += "\n";
      if (isNewCell) text += "\t".repeat(columnOf(cell) - firstColumns.get(cell.closest("table")));
    }
    text += words;
    previousCell = cell;
  }
  return text.length > limit ? text.slice(0, limit + 1) : text.trimEnd();
}

/** Joins the pieces that are drawn together, until they are over the limit.
 * @type {(drawing: Drawing, pieces: Iterable<Piece>, limit: number) => Block[]} */
function blocksOf(drawing, pieces, limit) {
  /** @type {(Block & {node: Node, breaks: number, marks: Mark[]})[]} */ const blocks = [];
  let length = 0;
  for (const piece of pieces) {
    const { block: node, cell, marks } = drawing.look(piece.entry.parent);
    const { breaks } = piece.entry;
    let block = blocks.at(-1);
    if (block?.node !== node || block.breaks !== breaks) {
      block = { words: "", cell, node, breaks, marks: [] };
      blocks.push(block);
    }
    const words = wordsOf(piece, block.words);
    if (words === "") continue;
    block.words += changeOfMarks(block.marks, marks) + words;
    block.marks = marks;
    length += words.trim().length;
    if (length > limit) break;
  }
  return blocks
    .filter(({ words }) => words !== "")
    .map(({ words, cell, marks }) => ({
      words: (words.endsWith(" ") ? words.trimEnd() : words) + changeOfMarks(marks, []),
      cell,
    }));
}

/** A piece's text, with its spaces as they are drawn after the words so far. "…" stands for what the page cuts off.
 * @type {(piece: Piece, soFar: string) => string} */
function wordsOf({ entry, from, to, shown }, soFar) {
  const { data } = /** @type {Text} */ (entry.node);
  let words = data.slice(from, to);
  if (from === shown?.from && data.slice(0, from).trim()) words = `…${words}`;
  if (to === shown?.to && data.slice(to).trim()) words = `${words}…`;
  if (getComputedStyle(/** @type {Element} */ (entry.parent?.node)).whiteSpaceCollapse !== "collapse") return words;
  const collapsed = words.replace(/[ \t\r\n]+/g, " ");
  return ["", " ", "\n"].includes(soFar.slice(-1)) ? collapsed.trimStart() : collapsed;
}

/** Closes the marks that end, from the innermost, and opens those that begin.
 * @type {(before: Mark[], after: Mark[]) => string} */
function changeOfMarks(before, after) {
  const ending = before.filter((mark) => !after.includes(mark)).toReversed();
  const beginning = after.filter((mark) => !before.includes(mark));
  return [...ending.map((mark) => mark.close), ...beginning.map((mark) => mark.open)].join("");
}

/** How many columns are drawn before a cell. @param {HTMLTableCellElement} cell */
function columnOf(cell) {
  let column = 0;
  for (let other = cell.previousElementSibling; other; other = other.previousElementSibling) {
    if (other instanceof HTMLTableCellElement && other.checkVisibility()) column += other.colSpan;
  }
  return column;
}
