// What counts as the user's use of the browser, and what a page cannot fake.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import {
  activate,
  browserPid,
  browserWindow,
  descriptor,
  EXTENSION,
  otherProgram,
  reads,
  repository,
  run,
  serve,
  settled,
  show,
  soon,
  start,
  xdotool,
} from "./desktop.js";

/** Longer than the second for which focus must stay. Only time can show that a timer does not fire. */
const PAST_DWELL_MS = 1_500;

const tmux = (...args) => run("tmux", ["-S", "tmux.socket", ...args]);

async function countsAsUse(action) {
  const before = descriptor().modified;
  const result = await action();
  await soon(() => assert(descriptor().modified > before && descriptor().used, `no use after ${action}`));
  return result;
}

/** Opens a page, and waits for the use that staying on it counts as. */
async function stayOn(html) {
  const page = await show(html);
  await settled(page);
  await sleep(PAST_DWELL_MS);
  return page;
}

test("keys, clicks, the wheel and focus that stays are uses", async () => {
  await stayOn(`<iframe width=800 height=200 src="${serve("Frame", "other.test")}"></iframe>`);
  await countsAsUse(() => xdotool("mousemove", 500, 600, "click", 1));
  await countsAsUse(() => xdotool("key", "Down"));
  await countsAsUse(() => xdotool("click", 5));
  await countsAsUse(() => xdotool("mousemove", 500, 280, "click", 1));
  await xdotool("mousemove", 500, 600, "click", 1);
  await using _ = await otherProgram();
  await sleep(PAST_DWELL_MS);
  await countsAsUse(() => activate(browserWindow));
});

test("passing through is not a use", async () => {
  const page = await stayOn("Tides");
  await using other = await otherProgram();
  await settled(page, "--pid", browserPid);
  const before = descriptor().modified;
  await xdotool("windowactivate", "--sync", browserWindow, "key", "alt", "sleep", 0.2, "windowactivate", other.window);
  await page.goto(serve("Reloaded in the background"));
  await sleep(PAST_DWELL_MS);
  assert.equal(descriptor().modified, before);
});

test("a page can neither fake a use nor pose as the extension", async () => {
  const page = await stayOn("<p>Tides</p><input><iframe></iframe><div style='height: 3000px'></div>");
  const before = descriptor().modified;
  const reachable = await page.evaluate(async (extension) => {
    const forged = { root: { id: "app", role: "Application", title: "Forged" }, used: true };
    for (const type of ["keydown", "pointerdown", "wheel", "blur", "focus"]) dispatchEvent(new Event(type));
    for (const message of ["used", forged]) postMessage(message, "*");
    window.readFrame = window.identifyFrame = () => forged;
    frames[0].focus();
    document.querySelector("input").focus();
    document.execCommand("insertText", false, "typed");
    document.body.click();
    scrollTo(0, 10);
    const fetched = await fetch(`${extension}/options.html`).then(
      () => true,
      () => false,
    );
    return { runtime: Boolean(window.chrome.runtime), tell: "tell" in window, fetched };
  }, EXTENSION);
  assert.deepEqual(reachable, { runtime: false, tell: false, fetched: false });
  await sleep(PAST_DWELL_MS);
  assert.doesNotMatch((await settled(page)).json, /Forged/);
  assert.equal(descriptor().modified, before);
});

test("the bridge's one call follows the user from the browser to Neovim and back", async () => {
  const allow = ["--allow", "chromium", "--allow-sensitive", "chromium", "--allow", "nvim"];
  await using bridge = start("ambient-context", ["mcp", ...allow]);
  let id = 0;
  async function request(method, params) {
    bridge.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: ++id, method, params })}\n`);
    return soon(() => JSON.parse(bridge.stdout.split("\n")[id - 1]).result);
  }
  const follows = (app, text) =>
    soon(async () => {
      const { content } = await request("tools/call", { name: "context_current", arguments: {} });
      const result = JSON.parse(content[0].text);
      assert.equal(result.app, app);
      assert.match(JSON.stringify(result.current), new RegExp(`"text":"${text}"`));
    });
  await request("initialize", {
    protocolVersion: "2025-11-25",
    capabilities: {},
    clientInfo: { name: "Test", version: "1" },
  });

  await show(`<body style="font-size: 250px; margin: 200px 0">Moon tides`);
  await reads("inView", "Moon tides");
  await xdotool("mousemove", 300, 560, "click", "--repeat", 2, "--delay", 30, 1);
  await using _ = await otherProgram();
  await follows("chromium", "Moon");

  await run("sh", ["-c", "echo 'Spring and neap' > notes.txt"]);
  await tmux(
    "-f",
    "/dev/null",
    "new-session",
    "-d",
    "nvim",
    "--clean",
    "-S",
    repository("examples/ambient.vim"),
    "+AmbientOn",
    "notes.txt",
  );
  await using stack = new AsyncDisposableStack();
  stack.defer(() => tmux("kill-server"));
  await soon(async () => assert.match(await tmux("capture-pane", "-p"), /Spring and neap/));
  await tmux("send-keys", "ve", "Escape");
  await follows("nvim", "Spring");

  await activate(browserWindow);
  await follows("chromium", "Moon");
  await reads("selection", "Moon", "--last");
});
