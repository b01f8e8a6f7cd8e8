// One X11 desktop with one Chromium, in a scratch home folder. All the test files share it.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, afterEach } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import puppeteer from "puppeteer-core";

export const repository = (path) => join(import.meta.dirname, "../..", path);
export const home = mkdtempSync(join(tmpdir(), "browser-"));
export const profile = join(home, "profile");
export const EXTENSION = "chrome-extension://dngmddedhnddoljdfjbdpnjpbfflkmac";

const providers = join(home, "providers");
const env = {
  HOME: home,
  TMPDIR: home,
  AMBIENT_CONTEXT_DIR: providers,
  PATH: `${repository("target/debug")}:${process.env.PATH}`,
  LANG: "C.UTF-8",
  DBUS_SESSION_BUS_ADDRESS: "disabled:",
};

/** Runs a program to its end, and returns its output. It throws if the program fails. */
export async function run(program, args, extraEnv) {
  const { stdout } = await promisify(execFile)(program, args.map(String), { cwd: home, env: { ...env, ...extraEnv } });
  return stdout;
}
export const xdotool = (...args) => run("xdotool", args);

/** Starts a program. With `await using`, it ends with the block. */
export function start(program, args, stdio = "pipe") {
  const child = spawn(program, args.map(String), { cwd: home, env, stdio });
  const exited = once(child, "exit");
  const started = { child, stdout: "", stderr: "", [Symbol.asyncDispose]: () => (child.kill(), exited) };
  for (const stream of ["stdout", "stderr"])
    child[stream]?.setEncoding("utf8").on("data", (text) => (started[stream] += text));
  return started;
}

/** Tries a check until it stops throwing, and returns its result. */
export async function soon(check) {
  const deadline = Date.now() + 20_000;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(30);
    }
  }
}

const pages = new Map();
const server = createServer((request, response) => {
  response.setHeader("Content-Type", "text/html; charset=utf-8");
  response.end(pages.get(request.url.split("?")[0]) ?? "");
});
await once(server.listen(0, "127.0.0.1"), "listening");

/** Serves a page, and returns its address. The browser resolves every host to this server. */
export function serve(html, host = "localhost", path = `/page-${pages.size}`) {
  const style = "<style>body { font: 20px sans-serif } ::selection { background: #f0f; color: #f0f }</style>";
  pages.set(path, `<!doctype html>${style}${html}`);
  return `http://${host}:${server.address().port}${path}`;
}

const running = new AsyncDisposableStack();
running.defer(() => rmSync(home, { recursive: true, maxRetries: 5 }));
running.defer(() => server.close().closeAllConnections());
after(() => running.disposeAsync());

async function startDesktop() {
  const xvfb = running.use(
    start("Xvfb", ["-displayfd", 1, "-nolisten", "tcp", "-noreset", "-screen", 0, "1400x1000x24"]),
  );
  await soon(() => assert.match(xvfb.stdout, /\n/));
  env.DISPLAY = `:${xvfb.stdout.trim()}`;
  running.use(start("openbox", ["--startup", "touch managed"]));
  await soon(() => assert(existsSync(join(home, "managed"))));
  await run(repository("examples/browser/install"), [profile]);

  const args = `--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update
    --disable-sync --no-proxy-server --password-store=basic --disable-smooth-scrolling --window-position=40,30
    --window-size=900,700 --remote-debugging-pipe about:blank`.split(/\s+/);
  args.push(`--user-data-dir=${profile}`, `--load-extension=${repository("examples/browser")}`);
  args.push("--host-resolver-rules=MAP * 127.0.0.1");
  if (process.getuid() === 0) args.push("--no-sandbox");
  const executablePath = (await run("which", ["chromium"])).trim();
  const launched = await puppeteer.launch({
    executablePath,
    args,
    env,
    ignoreDefaultArgs: true,
    pipe: true,
    defaultViewport: null,
  });
  running.defer(() => launched.close());
  await soon(() => assert(descriptor()));
  return launched;
}

export const browser = await startDesktop().catch(async (error) => {
  await running.disposeAsync();
  throw error;
});
export const browserPid = browser.process().pid;
export const browserWindow = (await soon(() => xdotool("search", "--onlyvisible", "--pid", browserPid))).trim();
const [firstTab] = await browser.pages();

export const activate = (window) => xdotool("windowactivate", "--sync", window);

afterEach(async () => {
  for (const page of await browser.pages()) if (page !== firstTab) await page.close();
  await activate(browserWindow);
});

/** Opens an address in a new tab. */
export async function visit(url) {
  const page = await browser.newPage();
  await page.goto(url);
  return page;
}
export const show = (...page) => visit(serve(...page));

/** Selects an element's content, in a page or a frame. */
export const select = (frame, selector) =>
  frame.$eval(selector, (element) => getSelection().selectAllChildren(element));

/** Puts a window of another program in front. */
export async function otherProgram() {
  const program = start("xev", ["-name", "other", "-geometry", "200x200+1150+750"], "ignore");
  program.window = (await soon(() => xdotool("search", "--onlyvisible", "--name", "^other$"))).trim();
  await activate(program.window);
  return program;
}

/** The helper's descriptor, with the time at which it was last modified. */
export function descriptor() {
  const name = readdirSync(providers).find((file) => /^chromium\..*\.json$/.test(file));
  const path = join(providers, name);
  return { ...JSON.parse(readFileSync(path)), modified: statSync(path).mtimeMs };
}

export const ALLOW = ["--allow-sensitive", "chromium", "--timeout", 10_000];
const walk = (element) => [element, ...(element.children ?? []).flatMap(walk)];

/** What `read` gives: by default, for the app in front. */
export async function read(...args) {
  const json = await run("ambient-context", ["read", "--json", ...ALLOW, ...args]);
  const answer = JSON.parse(json);
  assert.equal(answer.sensitive, true);
  const elements = walk(answer.root);
  const selected = elements.find((element) => element.selected);
  return {
    json,
    answer,
    selected,
    title: answer.display?.title,
    selection: selected?.content[0].text,
    inView: elements.find((element) => element.subrole === "in-view")?.content[0].text,
    tab: elements.find((element) => element.role === "Window"),
    document: elements.find((element) => element.role === "Document"),
    ofRole: (role) => elements.filter((element) => element.role === role),
  };
}

/** Reads until a part of the reading is as expected, and returns that reading. */
export const reads = (part, expected, ...args) =>
  soon(async () => {
    const reading = await read(...args);
    if (expected instanceof RegExp) assert.match(reading[part], expected);
    else assert.equal(reading[part], expected);
    return reading;
  });

/** Changes the page's title, and returns the first reading that has it. All that came earlier has then been handled. */
export async function settled(page, ...args) {
  const title = await page.evaluate(() => (document.title = String(Math.random())));
  return reads("title", title, ...args);
}

export async function locate({ answer, selected }) {
  const args = ["locate", selected.id, "--instance", answer.instance, "--json", "--timeout", 10_000];
  return JSON.parse(await run("ambient-context", args));
}

/** Opens the options page, which can also ask the browser about the toolbar icon. */
export const openOptions = () => visit(`${EXTENSION}/options.html`);
