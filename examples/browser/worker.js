// The service worker. Follows the active tab, and keeps the helper, `ambient-context serve`, up to date.
import { describe, withWindows } from "./answer.js";
import { findUser, isInFront, noteFocus } from "./focus.js";
import { readTab, UNREADABLE } from "./tab.js";

const HELPER = "rs.ambient_context.serve";
const RETRY_MS = 3_000;
const READ_LIMIT_MS = 2_000;
const DWELL_MS = 1_000;

/** @type {chrome.runtime.Port | undefined} */ let helper;
/** @type {chrome.tabs.Tab | undefined} */ let active;
/** @type {object} */ let state = withWindows([]);
/** @type {ReturnType<typeof setTimeout> | undefined} */ let dwelling;
/** @type {number | undefined} */ let tabInFront;
let stale = false;
let reading = false;
let reads = 0;

/** @param {number} ms @returns {Promise<void>} */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @param {string} [problem] */
function showStatus(problem) {
  void chrome.action.setBadgeText({ text: problem ? "!" : "" });
  const status = problem
    ? `no helper. ${problem} Has the extension's install script been run?`
    : "sharing the active tab";
  void chrome.action.setTitle({ title: `Ambient Context: ${status}` });
}

/** The open port keeps the worker alive, and so does each attempt to open it. */
function connect() {
  helper = chrome.runtime.connectNative(HELPER);
  // The helper never writes, so the only sign that it works is that it stays.
  const staying = setTimeout(showStatus, 1_000);
  helper.onDisconnect.addListener(() => {
    helper = undefined;
    clearTimeout(staying);
    showStatus(chrome.runtime.lastError?.message ?? "It has exited.");
    setTimeout(connect, RETRY_MS);
  });
  send({ ...state, used: false });
}

/** @param {object} message */
function send(message) {
  // oxlint-disable-next-line require-post-message-target-origin -- This is a port, not a window.
  helper?.postMessage(message);
}

/** @param {object} next */
function report(next) {
  state = next;
  send(state);
}

/** @param {chrome.tabs.Tab} [tab] */
const pageKey = (tab) => [tab?.windowId, tab?.id, tab?.url?.split("#")[0]].join();

/** Drops the earlier page at once if the user has left it, since the next one may be slow to read. */
async function follow() {
  const { tab, inFront } = await findUser();
  dwell(inFront ? tab?.id : undefined);
  if (pageKey(tab) !== pageKey(active)) {
    active = tab;
    report(tab ? describe(tab, UNREADABLE) : withWindows([]));
  }
  await refresh();
}

/** Reads the active tab, one read at a time. It rests between reads, longer for a page that is slow to read. */
async function refresh() {
  stale = true;
  if (reading) return;
  reading = true;
  while (stale) {
    stale = false;
    const started = performance.now();
    if (active) await Promise.race([read(active), sleep(READ_LIMIT_MS)]);
    await sleep(Math.min(Math.max(4 * (performance.now() - started), 100), 1_000));
  }
  reading = false;
}

/** A page that is busy for too long is withheld until it answers. @param {chrome.tabs.Tab} tab */
async function read(tab) {
  const number = ++reads;
  /** @param {import("./tab.js").Page} page */
  const show = (page) => tab === active && number === reads && report(describe(tab, page));
  const tooSlow = setTimeout(show, READ_LIMIT_MS, UNREADABLE);
  const page = await readTab(tab).catch(() => UNREADABLE);
  clearTimeout(tooSlow);
  if (number === reads) await noteFocus("frames" in page && page.frames[0].hasFocus);
  show(page);
}

/** Focus that stays on a tab counts as a use. Passing through does not. @param {number} [tabId] */
function dwell(tabId) {
  if (tabId === tabInFront) return;
  tabInFront = tabId;
  clearTimeout(dwelling);
  if (tabId === undefined) return;
  dwelling = setTimeout(async () => {
    if (await isInFront()) send({ used: true });
  }, DWELL_MS);
}

const { runtime, storage, tabs, windows } = chrome;
const tabEvents = [tabs.onActivated, tabs.onUpdated, tabs.onRemoved, tabs.onZoomChange];
for (const event of [
  ...tabEvents,
  windows.onFocusChanged,
  windows.onBoundsChanged,
  storage.onChanged,
  runtime.onStartup,
]) {
  event.addListener(() => void follow());
}

// Only this extension's own scripts can connect here, and their messages carry no content.
runtime.onConnect.addListener((frame) => {
  frame.onMessage.addListener((message) => {
    if (active && frame.sender?.tab?.id !== active.id) return;
    if (active && message === "used") send({ used: true });
    void follow();
  });
  // This is the only sign that a page has crashed.
  frame.onDisconnect.addListener(() => {
    void runtime.lastError; // Left unread, it is listed as an error of the extension.
    if (frame.sender?.tab?.id === active?.id) void follow();
  });
});

// The manifest's scripts reach only the pages that load from here on.
runtime.onInstalled.addListener(async () => {
  const files = runtime.getManifest().content_scripts?.[0].js ?? [];
  for (const { id: tabId = -1 } of await tabs.query({})) {
    // Some tabs, such as the browser's own pages, refuse scripts.
    chrome.scripting.executeScript({ target: { tabId, allFrames: true }, files }).then(follow, () => {});
  }
});

chrome.action.onClicked.addListener(() => void runtime.openOptionsPage());
void chrome.action.setBadgeBackgroundColor({ color: "#c5221f" });
connect();
void follow();
