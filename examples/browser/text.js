// Runs in each frame. Writes what is drawn as plain text that means the same.
/* oxlint-disable no-unused-vars -- The scripts in a frame share one scope. */

/**
 * @typedef {object} Block Text that is drawn together: a paragraph, or the part of one between two <br> elements.
 * @property {string} words
 * @property {Look} look The look of its last words.
 * @property {number} breaks How many <br> elements come before it.
 */

/** Each block gets a line, except that the cells of a row share one, with a tab for each column. Text that is
 * over the limit keeps one character more, which tells answer.js to mark the cut.
 * @type {(drawing: Drawing, pieces: Iterable<Piece>, limit: number) => string} */
function textOf(drawing, pieces, limit) {
  const blocks = blocksOf(drawing, pieces, limit);
  const columns = columnsOf(blocks.flatMap((block) => block.look.cell ?? []));

  let text = "";
  /** @type {HTMLTableCellElement | undefined} */ let previousCell;
  for (const { words, look } of blocks) {
    const { cell } = look;
    const column = columns.get(cell) ?? 0;
    const isNewCell = cell && cell !== previousCell;
    if (isNewCell && previousCell?.parentNode === cell.parentNode) {
      text += "\t".repeat(Math.max(column - (columns.get(previousCell) ?? 0), 1));
    } else {
      if (text && !text.endsWith("\n")) text += "\n";
      if (isNewCell) text += "\t".repeat(column);
    }
    // A space at the end of a block is not drawn.
    text += words.endsWith(" ") ? words.trimEnd() : words;
    text += changeOfMarks(look.marks, []);
    previousCell = cell;
  }
  return text.length > limit ? text.slice(0, limit + 1) : text.trimEnd();
}

/** Joins the pieces that are drawn together, until they are over the limit.
 * @type {(drawing: Drawing, pieces: Iterable<Piece>, limit: number) => Block[]} */
function blocksOf(drawing, pieces, limit) {
  /** @type {Block[]} */ const blocks = [];
  let length = 0;
  for (const piece of pieces) {
    const look = drawing.look(piece.entry.parent);
    const { breaks } = piece.entry;
    let block = blocks.at(-1);
    if (block?.look.block !== look.block || block.breaks !== breaks) {
      // A new block begins with no mark open.
      block = { words: "", look: { ...look, marks: [] }, breaks };
      blocks.push(block);
    }
    const words = wordsOf(piece, block.words);
    if (words === "") continue;
    block.words += changeOfMarks(block.look.marks, look.marks) + words;
    block.look = look;
    length += words.trim().length;
    if (length > limit) break;
  }
  return blocks.filter((block) => block.words !== "");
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

/** Each cell's column. In each table they count from the leftmost of these cells, so a gutter beside code adds no tabs.
 * @type {(cells: HTMLTableCellElement[]) => Map<HTMLTableCellElement | undefined, number>} */
function columnsOf(cells) {
  const columns = new Map();
  for (const ofOneTable of Map.groupBy(new Set(cells), (cell) => cell.closest("table")).values()) {
    const counts = ofOneTable.map(columnsBefore);
    const leftmost = Math.min(...counts);
    for (const [index, cell] of ofOneTable.entries()) columns.set(cell, counts[index] - leftmost);
  }
  return columns;
}

/** How many columns are drawn before a cell. @param {HTMLTableCellElement} cell */
function columnsBefore(cell) {
  let column = 0;
  for (let other = cell.previousElementSibling; other; other = other.previousElementSibling) {
    if (other instanceof HTMLTableCellElement && other.checkVisibility()) column += other.colSpan;
  }
  return column;
}
