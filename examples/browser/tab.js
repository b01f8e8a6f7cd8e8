// Reads a tab's frames, from the top down.
import { isBlocked, loadBlocklist } from "./blocklist.js";

/**
 * @typedef {Content & {id: string, focused: boolean}} Frame
 * @typedef {{withheld: string} | {frames: Frame[]}} Page Its frames, the top one first, or why it is not reported.
 */

/** In characters, and in elements of each role. @type {Limits} */
export const LIMITS = { selection: 20_000, text: 6_000, title: 200, items: { Heading: 50, Link: 100, Image: 50 } };

const BLOCKED = { withheld: "the page is on the blocklist" };
const PASSWORD = { withheld: "the page shows a password field" };
export const UNREADABLE = { withheld: "the page is loading, or the extension cannot read it" };

/** @param {chrome.tabs.Tab} tab @returns {Promise<Page>} */
export async function readTab({ id: tabId = -1, windowId, url = "" }) {
  const blocklist = await loadBlocklist();
  if (isBlocked(url, blocklist)) return BLOCKED;
  const [zoom, { left = 0, top = 0 }] = await Promise.all([chrome.tabs.getZoom(tabId), chrome.windows.get(windowId)]);
  const identified = await chrome.scripting.executeScript({
    target: { tabId, allFrames: true },
    func: () => (typeof identifyFrame === "function" ? identifyFrame() : null),
    injectImmediately: true,
  });
  const documents = identified.flatMap(({ documentId, frameId, result }) =>
    result ? { documentId, frameId, ...result } : [],
  );
  const unread = new Set(documents);
  /** @type {Frame[]} */ const frames = [];

  /** Adds a frame and those inside it, or returns why the whole page is withheld.
   * @type {(frame: typeof documents[0], where: Place | Outside | null, focused: boolean) => Promise<Page | null>} */
  async function read(frame, where, focused) {
    const blocked = frame.urls.some((address) => isBlocked(address, blocklist));
    if (blocked && frame.frameId === 0) return BLOCKED;
    const [{ result }] = await chrome.scripting.executeScript({
      target: { tabId, documentIds: [frame.documentId] },
      func: (given) => readFrame(given.where, given.limits),
      args: [{ where: blocked ? null : where, limits: LIMITS }],
      injectImmediately: true,
    });
    if (!result) return UNREADABLE;
    if (result.password) return PASSWORD;
    // The document's id is random. It is part of every element's id, so a model pays for its length.
    if (result.content) frames.push({ ...result.content, id: frame.documentId.slice(0, 12), focused });

    const children = [...unread].filter(
      ({ path }) => path.length > 0 && path.slice(0, -1).join() === frame.path.join(),
    );
    for (const child of children) unread.delete(child);
    for (const child of children) {
      const elements = result.frames.filter(({ index }) => index === child.path.at(-1));
      if (elements.length > 0 && !elements.some(({ displayed }) => displayed)) continue;
      // Two frames in shadow trees cannot be told apart, so neither is known to be visible.
      const element = elements.length === 1 ? elements[0] : undefined;
      const withheld = await read(child, element?.place ?? null, focused && element?.focused === true);
      if (withheld) return withheld;
    }
    return null;
  }

  const main = documents.find(({ frameId }) => frameId === 0);
  if (!main) return UNREADABLE;
  return (await read(main, { zoom, left, top }, true)) ?? { frames };
}
