// What the extension must not report.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  activate,
  browser,
  browserPid,
  browserWindow,
  openOptions,
  otherProgram,
  read,
  reads,
  select,
  serve,
  settled,
  show,
  soon,
  visit,
  xdotool,
} from "./desktop.js";

const SECRET = "<title>Secret</title><h1>Secret</h1><a href=/secret>Secret</a>";

/** Waits until the page is withheld for this reason, with nothing but its site's name. */
function withheld(reason, name = "localhost") {
  return soon(async () => {
    const { tab, json, answer } = await read();
    assert.match(tab.attributes.withheld, reason);
    assert.match(answer.display.detail, reason);
    assert.deepEqual([tab.title, tab.children], [name, undefined]);
    assert.doesNotMatch(json, /secret|page-/i);
  });
}

/** Shows a page, and waits until its selection is reported. */
async function showSecret(host) {
  const page = await show(SECRET, host);
  await select(page, "h1");
  await reads("selection", "Secret");
  return page;
}

test("form fields are not reported, even when selected", async () => {
  const page = await show(`<p>Before</p><input value=Secret placeholder=Secret><textarea>Secret</textarea>
    <select size=2><option>Secret</select><div contenteditable><h2>Secret</h2><a href=/secret>Secret</a></div>
    <div role=textbox>Secret</div><iframe srcdoc="<body onload=&quot;document.designMode='on'&quot;>Secret"></iframe><p>After</p>`);
  await select(page, "body");
  assert.doesNotMatch((await reads("selection", "Before\nAfter")).json, /secret/i);
  for (const field of ["input", "textarea", "[contenteditable]"]) {
    await page.focus(field);
    await page.evaluate(() => document.execCommand("selectAll"));
    const { json, selection, document, answer } = await settled(page);
    assert.equal(selection, undefined);
    assert.match(document.attributes.withheld, /the selection is in a form field/);
    assert.equal(answer.display.detail, `withheld: ${document.attributes.withheld}`);
    assert.doesNotMatch(json, /secret/i);
  }
});

test("hidden text is not reported, even when selected", async () => {
  const styles = [
    "display: none",
    "visibility: hidden",
    "opacity: 0",
    "filter: opacity(0)",
    "filter: blur(8px)",
    "content-visibility: hidden",
    "scale: 0",
    "height: 0; overflow: hidden",
    "position: absolute; left: -9999px",
    "position: absolute; top: -9999px",
    "position: absolute; width: 1px; height: 1px; overflow: hidden",
    "position: absolute; clip: rect(0 0 0 0)",
    "clip-path: inset(50%)",
  ];
  const textStyles = [
    "font-size: 0",
    "font-size: 1px",
    "color: transparent",
    "color: white",
    "color: red; background: red",
    "-webkit-text-security: disc",
    "text-indent: -9999px",
  ];
  const content = `Secret <a href=/secret>Secret</a><img alt=Secret src=/secret><iframe srcdoc=Secret height=20></iframe>`;
  const page = await show(`<style>div { max-height: 20px }</style><h1>Before<span hidden>Secret</span></h1>
    ${textStyles.map((style) => `<div style="${style}">Secret</div>`).join("")}
    ${styles.map((style) => `<div style="${style}">${content}</div>`).join("")}
    <details><summary>Summary</summary>Secret<p>Secret</p></details><noscript>Secret</noscript><!-- Secret -->
    <canvas height=1>Secret</canvas><div><template shadowrootmode=open></template>Secret</div>
    <div style="visibility: hidden">Secret<b style="visibility: visible">After</b></div>`);
  await select(page, "body");
  const { json, inView } = await reads("selection", "Before\nSummary\nAfter");
  assert.equal(inView, "Before\nSummary\nAfter");
  assert.doesNotMatch(json, /secret/i);
});

test("the part of a line that the page cuts off is not reported", async () => {
  const page = await show(`<style>div { font: 20px monospace; width: 5ch; white-space: nowrap }</style>
    <div style="overflow: hidden; text-overflow: ellipsis">Tides-secret</div>
    <div style="overflow: hidden; direction: rtl">secret-Moons</div>
    <div style="overflow: auto">Can be scrolled</div>`);
  await select(page, "body");
  const { json } = await reads("selection", "Tides…\n…Moons\nCan be scrolled");
  assert.doesNotMatch(json, /secret/i);
});

test("text that only looks hidden is reported", async () => {
  await show(`<div style="height: 0; overflow: hidden"><p style="position: fixed; top: 300px">Fixed</p></div>
    <div style="display: contents">Contents</div>
    <div style="color: transparent; background: linear-gradient(red, blue) text">Gradient</div>
    <div style="background: black; height: 40px"></div><div style="position: relative; top: -30px; color: white">Over</div>`);
  await reads("inView", "Fixed\nContents\nGradient\nOver");
});

const PASSWORD = "<input type=password>";
for (const [where, html] of Object.entries({
  "in the page": () => PASSWORD,
  "out of view": () => `<p style="margin-top: 5000px">${PASSWORD}`,
  "in a closed shadow tree": () => `<div><template shadowrootmode=closed>${PASSWORD}</template></div>`,
  "in a frame of another site": () => `<iframe src="${serve(PASSWORD, "other.test")}"></iframe>`,
  "in a sandboxed frame": () => `<iframe sandbox srcdoc="${PASSWORD}"></iframe>`,
  "in one of two frames in a shadow tree": () =>
    `<div><template shadowrootmode=open><iframe></iframe><iframe srcdoc="${PASSWORD}"></iframe></template></div>`,
  "shown as text": () => "<input autocomplete=current-password>",
})) {
  test(`a password field ${where} blocks the page`, async () => {
    await show(SECRET + html());
    await withheld(/password/);
  });
}

test("a password field that comes later blocks the page while it shows", async () => {
  const page = await show(
    `${SECRET}<div id=host></div><input hidden type=password><iframe hidden srcdoc="${PASSWORD}"></iframe>`,
  );
  await page.evaluate("shadow = host.attachShadow({ mode: 'closed' }); host.after('Ready')");
  await reads("inView", /Ready/);
  for (const [add, remove] of [
    [`shadow.innerHTML = "${PASSWORD}"`, "shadow.innerHTML = ''"],
    ["frames[0].frameElement.hidden = false", "frames[0].frameElement.remove()"],
    ["Object.assign(field = document.querySelector('input'), { hidden: false, type: 'text' })", "field.remove()"],
  ]) {
    await page.evaluate(`void (${add})`);
    await withheld(/password/);
    await page.evaluate(remove);
    await reads("inView", /Ready/);
  }
});

test("the blocklist starts with login and password sites, and covers their frames", async () => {
  await show(SECRET, "vault.bitwarden.com.test");
  await reads("inView", /Secret/);
  await show(SECRET, "id.okta.com.");
  await withheld(/blocklist/, "id.okta.com.");
  const frame = serve(`${SECRET}<iframe srcdoc=Secret></iframe>`, "id.okta.com");
  await show(`Outer<iframe src="${frame}"></iframe><iframe src="${serve("Inner", "other.test")}"></iframe>`);
  assert.doesNotMatch((await reads("inView", "Outer\nInner")).json, /secret/i);
});

test("the user edits the blocklist on the options page", async () => {
  const page = await showSecret("www.bank.test");
  const options = await openOptions();
  await options.waitForFunction(() => document.querySelector("textarea").value.includes("accounts.google.com"));
  async function save(text, button, status) {
    await options.bringToFront();
    await options.$eval("textarea", (field, value) => (field.value = value), text);
    await options.click(button);
    await soon(async () =>
      assert.match(await options.$eval("[role=status]", (element) => element.textContent), status),
    );
    await page.bringToFront();
  }
  await save("bank.test\n<b>two words</b>", "#save", /line 2, "<b>two words<\/b>", is not a site/);
  await reads("selection", "Secret");
  await save(" https://*.Bank.test:8443/ \n\nshop.test/account", "#save", /Saved/);
  await withheld(/blocklist/, "www.bank.test");
  await showSecret("riverbank.test");
  const shop = await showSecret("shop.test");
  await shop.evaluate(() => history.pushState(null, "", "/account/secret"));
  await withheld(/blocklist/, "shop.test");
  await save("", "#seed", /Saved/);
  await reads("selection", "Secret");
});

for (const [how, leave] of Object.entries({
  "the tab is closed": (page) => page.close(),
  "the tab navigates": (page) => page.goto(serve("Next")),
  "the tab navigates to a page that never finishes": (page) =>
    page.evaluate((url) => void location.assign(url), serve("<script>alert()</script>")),
  "the tab navigates to one of the browser's pages": (page) => page.goto("chrome://version"),
  "the user moves to a tab that cannot be read": () => visit("chrome://version"),
  "the user moves to a new tab": () => browser.newPage(),
  "the user goes back": (page) => page.goBack(),
  "the tab crashes": (page) => page.goto("chrome://kill").catch(() => {}),
})) {
  test(`the earlier page is in no answer after ${how}`, async () => {
    await leave(await showSecret());
    await soon(async () => assert.doesNotMatch((await read()).json, /secret/i));
  });
}

test("a page is withheld while it is too busy to be read", async () => {
  const page = await showSecret();
  const dialog = new Promise((resolve) => page.once("dialog", resolve));
  await page.evaluate(() => void setTimeout(() => alert((document.title = "Busy"))));
  await withheld(/cannot read/);
  await (await dialog).dismiss();
  await reads("title", "Busy");
});

for (const [where, keys, inPage] of [
  ["page", [], true],
  ["address bar", ["ctrl+l"], false],
]) {
  test(`from the ${where}, the page outlasts a move to another program, but not to an Incognito window`, async () => {
    const page = await showSecret();
    await xdotool("key", "ctrl+l", "mousemove", 500, 600, "click", 1, "key", "ctrl+a", ...keys);
    await soon(async () => assert.equal(await page.evaluate(() => document.hasFocus()), inPage));
    await settled(page);
    await using other = await otherProgram();
    await settled(page, "--pid", browserPid);
    await activate(browserWindow);
    await settled(page);

    await xdotool("key", "ctrl+shift+n");
    const incognito = await soon(async () => {
      const window = (await xdotool("getactivewindow")).trim();
      assert.notEqual(window, browserWindow);
      return window;
    });
    await xdotool("type", "--delay", 1, `${serve("<title>Private</title>Private")}\n`);
    await soon(async () => assert.match(await xdotool("getwindowname", incognito), /^Private/));
    await reads("tab", undefined);
    await activate(other.window);
    await reads("tab", undefined, "--pid", browserPid);

    await activate(browserWindow);
    await settled(page);
    await activate(other.window);
    await activate(incognito);
    await reads("tab", undefined);
  });
}

test("an address keeps only the parameters that say which page it is", async () => {
  const address = serve(`<a href="/watch;jsessionid=secret?token=secret&v=tides#secret">Film</a>
    <img alt=Harbour src="/harbour.png?sig=secret" width=90 height=40>`);
  await visit(
    `${address}?q=moon&key=secret&id=secret${"0f".repeat(16)}&p=http://localhost/?t=secret#access_token=secret`,
  );
  const { json, document, ofRole } = await reads("inView", "Film");
  assert.deepEqual([document.url, document.attributes], [`${address}?q=moon`, { url_shortened: true }]);
  assert.equal(ofRole("Link")[0].url, new URL("/watch?v=tides", address).href);
  assert.equal(ofRole("Image")[0].url, new URL("/harbour.png", address).href);
  assert.doesNotMatch(json, /secret/i);
});
