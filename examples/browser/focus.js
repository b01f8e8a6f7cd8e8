// Which tab the user is in. It stays theirs while they are in another program, to ask about it.
//
// The browser says "no window" both for another program and for a window that the extension may not see, such as an
// Incognito window. Leaving for another program says it at most once, so a second time means an unseen window. On
// Linux, leaving from a page rather than from the toolbar says nothing, so there even the first time does.

const LINUX = navigator.userAgent.includes("Linux");

let timesNoWindow = 0;
let pageHadFocus = false;

chrome.windows.onFocusChanged.addListener((windowId) => {
  timesNoWindow = windowId === chrome.windows.WINDOW_ID_NONE ? timesNoWindow + 1 : 0;
});

export async function isInFront() {
  const windows = await chrome.windows.getAll();
  return windows.some((window) => window.focused);
}

/** Records whether the page or the toolbar has the focus. @param {boolean} inPage */
export async function noteFocus(inPage) {
  const before = timesNoWindow;
  if (!(await isInFront())) return;
  pageHadFocus = inPage;
  // Moving from the toolbar to the page says "no window" too, and must not count.
  if (inPage && timesNoWindow === before) timesNoWindow = 0;
}

/** @returns {Promise<{tab?: chrome.tabs.Tab, inFront: boolean}>} */
export async function findUser() {
  const [inFront, [tab]] = await Promise.all([
    isInFront(),
    chrome.tabs.query({ active: true, lastFocusedWindow: true }),
  ]);
  const inUnseenWindow = !inFront && timesNoWindow > (LINUX && pageHadFocus ? 0 : 1);
  return { tab: inUnseenWindow ? undefined : tab, inFront };
}
