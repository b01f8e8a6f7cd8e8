// Turns what was read into a message for `ambient-context serve` (SPEC.md, C.4).
import { LIMITS } from "./tab.js";

const MAX_URL = 2_000;
const MAX_RECTS = 1_000;
const NO_TEXT = "the selection is in a form field, or has no visible text";
/** The query parameters that commonly say which page it is. Any other may be a token or a signature. */
const PAGE_PARAMETERS = new Set(["id", "p", "page", "q", "query", "search", "title", "v"]);
/** What even those may hold: another address with parameters of its own, or one long word with digits in it. */
const TOKEN = /:\/\/\S*[?#]|^(?=.*\d)[a-z\d]{32,}$/i;

/** Half a surrogate pair, from the page or from the cut, is not text.
 * @type {(text: string, limit: number) => string} */
const cut = (text, limit) => (text.length > limit ? `${text.slice(0, limit)}… [cut]` : text).toWellFormed();

/** @param {string} text */
const titleOf = (text) => cut(text, LIMITS.title).replace(/\s+/g, " ").trim() || undefined;

/** An address without the parts that may hold a secret, unless it is a script or holds the data itself.
 * @param {string} [address] */
function urlOf(address = "") {
  const url = URL.parse(address);
  if (!url || !["http:", "https:", "file:", "mailto:"].includes(url.protocol)) return undefined;
  url.username = url.password = url.hash = "";
  if (url.protocol !== "file:") url.pathname = url.pathname.replace(/;[^/]*/g, "");
  const kept = [...url.searchParams].filter(([name, value]) => PAGE_PARAMETERS.has(name) && !TOKEN.test(value));
  if (kept.length < url.searchParams.size) url.search = new URLSearchParams(kept).toString();
  return cut(url.href, MAX_URL);
}

/** @type {(id: string, text: string, limit: number) => object} */
const textElement = (id, text, limit) => ({ id, role: "Text", content: [{ type: "text", text: cut(text, limit) }] });

/** @type {(tab: chrome.tabs.Tab, fields: object) => object} */
const inTab = (tab, fields) =>
  withWindows([{ id: `tab-${tab.id}`, role: "Window", subrole: "tab", focused: true, ...fields }]);

/** Every answer is marked sensitive. @param {object[]} children */
export const withWindows = (children) => ({ root: { id: "app", role: "Application", children }, sensitive: true });

/** @type {(tab: chrome.tabs.Tab, page: import("./tab.js").Page) => object} */
export const describe = (tab, page) =>
  "withheld" in page ? withheldPage(tab, page.withheld) : readPage(tab, page.frames);

/** Only the site's name: a title or a path can hold an account's name or a token.
 * @type {(tab: chrome.tabs.Tab, withheld: string) => object} */
function withheldPage(tab, withheld) {
  const title = titleOf(URL.parse(tab.url ?? "")?.hostname ?? "");
  return { ...inTab(tab, { title, attributes: { withheld } }), display: displayOf(title, withheld) };
}

/** @type {(title?: string, withheld?: string) => object} */
const displayOf = (title, withheld) =>
  withheld ? { title: title ?? "Untitled", detail: `withheld: ${withheld}` } : { title };

/** @type {(tab: chrome.tabs.Tab, frames: import("./tab.js").Frame[]) => object} */
function readPage(tab, frames) {
  const [main] = frames;
  const children = [];
  const locations = [];

  // Each frame keeps a selection of its own. The user's is the one nearest to the focus.
  const selecting = frames.filter((frame) => frame.selection);
  const owner = selecting.findLast((frame) => frame.focused) ?? selecting.at(0);
  if (owner?.selection) {
    const { number, text, rects } = owner.selection;
    const id = `sel-${owner.id}-${number}`;
    children.push({ ...textElement(id, text, LIMITS.selection), selected: true });
    locations.push({ id, state: rects.length > 0 ? "visible" : "offscreen", rects: rects.slice(0, MAX_RECTS) });
  }

  const inView = frames.flatMap((frame) => frame.text || []).join("\n");
  if (inView) children.push({ ...textElement(`view-${main.id}`, inView, LIMITS.text), subrole: "in-view" });

  const cutRoles = [];
  const items = frames.flatMap((frame) => frame.items.map((item) => ({ ...item, id: `${frame.id}-${item.number}` })));
  for (const [role, limit] of Object.entries(LIMITS.items)) {
    const ofRole = items.filter((item) => item.role === role);
    if (ofRole.length > limit) cutRoles.push(`only the first ${limit} of role ${role}`);
    for (const item of ofRole.slice(0, limit)) {
      const [title, url] = [titleOf(item.title), urlOf(item.url)];
      const content = role === "Image" && url ? [{ type: "resource_link", uri: url, name: title ?? "image" }] : [];
      children.push({ id: `${role.toLowerCase()}-${item.id}`, role, title, url, content });
    }
  }

  const title = titleOf(main.title);
  const url = urlOf(main.url);
  // Otherwise an assistant would take the text in view for what the user means.
  const withheld = !owner && frames.some((frame) => frame.focused && frame.hasSelection) ? NO_TEXT : undefined;
  const attributes = {
    cut: cutRoles.length > 0 ? cutRoles : undefined,
    url_shortened: url && url !== main.url ? true : undefined,
    withheld,
  };
  const document = {
    id: `doc-${main.id}`,
    role: "Document",
    subrole: "webpage",
    focused: true,
    title,
    url,
  };
  return {
    ...inTab(tab, { children: [{ ...document, attributes, children }] }),
    display: displayOf(title, withheld),
    locations,
  };
}
