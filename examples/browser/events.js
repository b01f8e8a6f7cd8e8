// Runs in each frame. Tells the worker when the user acts, and when the frame should be read again.
/* oxlint-disable no-unused-vars -- The scripts in a frame share one scope. */

/** @type {chrome.runtime.Port | undefined} */ let worker;
/** Whether the worker knows of a change since it last read this frame. */
let told = false;

/** @param {"changed" | "used"} message */
function tell(message) {
  // After the extension is reloaded, this script has no id and nobody to tell.
  if (!chrome.runtime?.id) return;
  if (!worker) {
    worker = chrome.runtime.connect();
    worker.onDisconnect.addListener(() => (worker = undefined));
  }
  // oxlint-disable-next-line require-post-message-target-origin -- This is a port, not a window.
  worker.postMessage(message);
}

function changed() {
  if (!told) tell("changed");
  told = true;
}

/** @param {Event} event */
function acted(event) {
  // A modifier alone is how the user passes through on the way to another window.
  const passing = event instanceof KeyboardEvent && ["Alt", "Control", "Meta", "Shift"].includes(event.key);
  if (event.isTrusted && !passing) tell("used");
}

/** The worker does not always hear from the browser when a window gains or loses the focus. @param {Event} event */
function focusMoved(event) {
  if (event.isTrusted) tell("changed");
}

/** The Back button can bring a page back, but not its port. @param {PageTransitionEvent} event */
function shown(event) {
  if (!event.isTrusted) return;
  if (event.persisted) worker = undefined;
  tell("changed");
}

const mutations = new MutationObserver(changed);

/** Most of these events do not leave a shadow tree. @param {Document | ShadowRoot} root */
function observe(root) {
  mutations.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
  const events = ["selectionchange", "scroll", "load", "focusin", "toggle", "change", "transitionend", "animationend"];
  for (const type of events) root.addEventListener(type, changed, true);
}

/** Each read calls this again, for new shadow trees, and because document.open() removes all listeners.
 * @param {ShadowRoot[]} shadowRoots */
function listen(shadowRoots) {
  for (const root of [document, ...shadowRoots]) observe(root);
  // A page can cause a trusted scroll, selection or focus, but none of these three.
  for (const type of ["keydown", "pointerdown", "wheel"])
    addEventListener(type, acted, { capture: true, passive: true });
  for (const type of ["DOMContentLoaded", "visibilitychange"]) addEventListener(type, changed, true);
  for (const type of ["resize", "scroll"]) visualViewport?.addEventListener(type, changed);
  for (const type of ["focus", "blur"]) addEventListener(type, focusMoved);
  addEventListener("pageshow", shown, true);
  if (window === top) addEventListener("pointermove", pointed, true);
}

listen([]);
new PerformanceObserver(changed).observe({ type: "layout-shift" });
