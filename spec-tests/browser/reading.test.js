// What the extension reports of an ordinary page.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  ALLOW,
  locate,
  otherProgram,
  browserPid,
  reads,
  run,
  select,
  serve,
  settled,
  show,
  soon,
  start,
  xdotool,
} from "./desktop.js";

const PIXEL = "data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==";
const titles = (elements) => elements.map((element) => element.title);

test("plain read gets the selection, the title, the URL and what is in view", async () => {
  const page = await show(`<title>Tides</title><h1>High <i>water</i></h1>
    <p id=claim>The Moon causes
      <b>two</b> <i>tides</i> a day.</p>
    <a href="http://ada:secret@localhost/table">Tide table</a> <a href="javascript:go()">Go</a>
    <img src=/harbour.png alt=Harbour width=90 height=40><img src="${PIXEL}" alt=Inline width=90 height=40>
    <div style="margin-top: 3000px"><h2>Below</h2><a href=/below>Below</a><img alt=Below src=/below.png></div>`);
  await select(page, "#claim");
  const { answer, document, inView, ofRole } = await reads("selection", "The Moon causes two tides a day.");
  assert.equal(answer.root.attributes.via, "browser-extension");
  assert.deepEqual([document.title, document.url, answer.display.title], ["Tides", page.url(), "Tides"]);
  assert.equal(inView, "High water\nThe Moon causes two tides a day.\nTide table Go");
  assert.deepEqual(titles(ofRole("Heading")), ["High water"]);
  const targets = (role) => ofRole(role).map(({ title, url }) => [title, url]);
  assert.deepEqual(targets("Link"), [
    ["Tide table", "http://localhost/table"],
    ["Go", undefined],
  ]);
  assert.deepEqual(targets("Image"), [
    ["Harbour", new URL("/harbour.png", page.url()).href],
    ["Inline", undefined],
  ]);

  await page.evaluate(() => scrollTo(0, 9999));
  const scrolled = await reads("inView", "Below\nBelow");
  assert.equal(scrolled.selection, "The Moon causes two tides a day.");
});

test("a selection keeps the meaning of powers, struck text and a table's columns", async () => {
  const page = await show(`<p>10<sup>6+n<sup>2</sup></sup>+x<sub>1</sub> tides, <del>50 <b>big</b></del> 5 storms</p>
    <table><tr><th><th>Spring<th>Neap<tr><td>Dover<td><td>yes<tr><td hidden><td>Cork<td><p>yes</p><td></table><p>End</p>`);
  await select(page, "body");
  await reads(
    "selection",
    "10^{6+n^{2}}+x_{1} tides, ~~50 big~~ 5 storms\n\tSpring\tNeap\nDover\t\tyes\nCork\tyes\nEnd",
  );
  await select(page, "table");
  await reads("selection", "\tSpring\tNeap\nDover\t\tyes\nCork\tyes");
  await select(page, "th:last-child");
  await reads("selection", "Neap");
});

test("code beside a gutter, and paragraphs in one cell, gain no tabs", async () => {
  const page = await show(`<style>th { user-select: none } td { white-space: pre }</style>
    <table><tr><th>1<td>all:<tr><th>2<td>\tcc tides.c</table>
    <table><tr><td></td><td style="white-space: normal"><p>High</p><p>water</p></table>`);
  await select(page, "body");
  await reads("selection", "all:\n\tcc tides.c\nHigh\nwater");
});

test("an answer is withheld unless sensitive answers are allowed", async () => {
  await show("Tides");
  await reads("inView", "Tides");
  await assert.rejects(run("ambient-context", ["read", "--timeout", 10_000]), { code: 3, stdout: "" });
});

test("a selection made with the mouse outlasts a move to another program", async () => {
  await show(`<body style="font-size: 500px; margin: 0">Moon`);
  await reads("inView", "Moon");
  await xdotool("mousemove", 400, 450, "click", "--repeat", 2, "--delay", 30, 1);
  await reads("selection", "Moon");
  await using _ = await otherProgram();
  await soon(() => assert.rejects(run("ambient-context", ["read", "--timeout", 10_000]), { code: 1 }));
  await reads("selection", "Moon", "--pid", browserPid);
});

test("a selection keeps its id through edits around it, and a new passage gets a new one", async () => {
  const page = await show("<p id=a>Spring tide</p><p id=b>Spring tide</p>");
  await select(page, "#a");
  const first = await reads("selection", "Spring tide");
  await page.$eval("#a", (element) => element.before("Note"));
  assert.equal((await reads("inView", /^Note/)).selected.id, first.selected.id);
  await select(page, "#b");
  await soon(async () => assert.equal((await locate(first)).state, "gone"));
  await reads("selection", "Spring tide");
  await page.evaluate(() => getSelection().empty());
  await reads("selection", undefined);
});

test("a selection may start and end inside text, and cross shadow trees", async () => {
  const page = await show(`<p id=a>one two</p>
    <div><template shadowrootmode=closed>three <slot></slot> five</template>four</div>
    <pre><span style="user-select: none">1 </span>  six\n    seven</pre><p id=b>eight<br>nine ten</p>`);
  await page.evaluate("getSelection().setBaseAndExtent(b.lastChild, 4, a.firstChild, 4)");
  await reads("selection", "two\nthree four five\n  six\n    seven\neight\nnine");
  await page.evaluate(() => {
    const shadow = document.body.appendChild(document.createElement("div")).attachShadow({ mode: "closed" });
    shadow.innerHTML = "<p>in the shadow</p>";
    getSelection().setBaseAndExtent(shadow.firstChild.firstChild, 7, shadow.firstChild.firstChild, 13);
  });
  await reads("selection", "shadow");
});

test("the selection is that of the frame in focus", async () => {
  const page = await show(`<p>Outer</p><iframe src="${serve("<p>Inner</p>", "other.test")}"></iframe>
    <div><template shadowrootmode=open><iframe srcdoc="Shadowed"></iframe></template></div>
    <iframe loading=lazy style="margin-top: 20000px; display: block" src="${serve("Lazy")}"></iframe>`);
  await select(page, "p");
  await reads("selection", "Outer");
  const { inView } = await reads("inView", /Shadowed/);
  assert.deepEqual(inView.split("\n").toSorted(), ["Inner", "Outer", "Shadowed"]);
  const frame = await page.waitForFrame((candidate) => candidate.url().includes("other.test"));
  await frame.evaluate(() => focus());
  await select(frame, "p");
  await reads("selection", "Inner");
});

test("of one long text, only the lines in view are in view", async () => {
  const lines = Array.from({ length: 5000 }, (_, index) => `line ${index}`);
  const page = await show(
    `<pre style="margin: 0; line-height: 30px; height: 90px; overflow: auto">${lines.join("\n")}</pre>`,
  );
  await page.$eval("pre", (element) => element.scrollTo(0, 30 * 2500));
  await reads("inView", "line 2500\nline 2501\nline 2502");
});

test("each part is bounded, and marked where it is cut", async () => {
  const long = "x".repeat(3000);
  const page = await show(`<title>${long}</title><style>body * { font-size: 6px; display: inline }</style>
    <a href="/${long}">a</a>${"<a href=/a>a</a> ".repeat(100)}${"<h2>h</h2> ".repeat(51)}
    ${`<img src="${PIXEL}" width=9 height=9>`.repeat(51)}<p>x${"🌊".repeat(15_000)}</p>`);
  await select(page, "p");
  const { selection, inView, document, ofRole } = await reads("selection", /^x🌊/);
  assert.equal(selection, `x${"🌊".repeat(9999)}\uFFFD… [cut]`);
  assert.equal(inView.slice(6000), "… [cut]");
  assert.equal(document.title, `${"x".repeat(200)}… [cut]`);
  assert.equal(ofRole("Link")[0].url.slice(2000), "… [cut]");
  assert.deepEqual(
    ["Heading", "Link", "Image"].map((role) => ofRole(role).length),
    [50, 100, 50],
  );
  assert.equal(document.attributes.cut.length, 3);
});

test("a page's text stays text", async () => {
  const text = '"}]}}\n{"root": <b>\u001b[31m \\ \u2028 $(end)';
  const page = await show("<pre></pre><form><input name=id hidden><input name=children hidden></form>");
  await page.$eval("pre", (element, given) => (element.textContent = document.title = given), text);
  await select(page, "pre");
  await reads("selection", text);
  assert(!(await run("ambient-context", ["read", ...ALLOW])).includes("\u001b"));
});

test("a watch is told of a new selection", async () => {
  const page = await show("<p>Neap tide</p>");
  await reads("inView", "Neap tide");
  await using watch = start("ambient-context", ["watch", "--json", ...ALLOW]);
  await soon(() => assert.match(watch.stdout, /Neap tide/));
  assert.doesNotMatch(watch.stdout, /"selected"/);
  await select(page, "p");
  await soon(() => assert.match(watch.stdout, /"selected"/));
});

test("a page that rewrites itself is still followed", async () => {
  const page = await show("Ebb");
  await reads("inView", "Ebb");
  await page.setContent("<p>Flood</p>");
  await reads("inView", "Flood");
  await settled(page);
  await select(page, "p");
  await reads("selection", "Flood");
});

test("a page that the Back button restores is followed again", async () => {
  const page = await show("<p>Ebb</p>");
  await reads("inView", "Ebb");
  await page.goto(serve("Flood"));
  await reads("inView", "Flood");
  await page.goBack();
  await reads("inView", "Ebb");
  await select(page, "p");
  await reads("selection", "Ebb");
});
