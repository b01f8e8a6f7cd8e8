// The located rectangles, against the selection's colour in a screenshot.
import assert from "node:assert/strict";
import { test } from "node:test";
import { activate, browserWindow, locate, reads, run, select, serve, show, soon, xdotool } from "./desktop.js";

// The last line is the longest, since the browser also paints the space at which a line wraps.
const TEXT = "Tides are semidiurnal.";
const PAGE = `<body style="height: 3000px"><p style="margin: 150px 60px; width: 150px">${TEXT}</p>`;

/** Waits until the rectangles' bounds are those of the screenshot, and differ from the earlier ones. */
function matchesScreenshot(earlier) {
  return soon(async () => {
    const { rects } = await locate(await reads("selection", TEXT));
    const located = [
      Math.min(...rects.map(({ x }) => x)),
      Math.min(...rects.map(({ y }) => y)),
      Math.max(...rects.map(({ x, w }) => x + w)),
      Math.max(...rects.map(({ y, h }) => y + h)),
    ];
    const bounds = await run("convert", ["x:root", "-fill", "black", "+opaque", "#f0f", "-format", "%@", "info:"]);
    const [w, h, x, y] = bounds.split(/[x+]/).map(Number);
    const drawn = [x, y, x + w, y + h];
    assert(
      drawn.every((edge, i) => Math.abs(edge - located[i]) <= 2),
      `drawn at ${drawn}, located at ${located}`,
    );
    assert.notDeepEqual(drawn, earlier);
    return drawn;
  });
}

test("the rectangles follow scrolling, zoom, and moving and resizing the window", async () => {
  await xdotool("mousemove", 1399, 0);
  const page = await show(PAGE);
  await select(page, "p");
  let drawn = await matchesScreenshot();
  for (const change of [
    () => page.evaluate(() => scrollTo(0, 100)),
    () => xdotool("windowmove", browserWindow, 230, 170),
    () => xdotool("key", "ctrl+plus", "ctrl+plus"),
    () => xdotool("key", "ctrl+0"),
    () => page.evaluate(() => scrollTo(0, 160)),
    () => xdotool("windowsize", browserWindow, 800, 600, "windowmove", browserWindow, 100, 50),
    () => xdotool("mousemove", 500, 400, "mousemove", 510, 410, "windowmove", browserWindow, 150, 90),
    () => xdotool("windowsize", browserWindow, 900, 700, "windowmove", browserWindow, 40, 30),
  ]) {
    await change();
    drawn = await matchesScreenshot(drawn);
  }
});

test("the rectangles follow a frame in a frame, of other sites, scaled and scrolled", async () => {
  const inner = serve(
    `<body style="height: 900px"><p style="margin: 60px 20px; width: 150px">${TEXT}</p>`,
    "inner.test",
  );
  const middle = serve(
    `<iframe style="margin: 30px; padding: 7px; border: 5px solid" src="${inner}"></iframe>`,
    "middle.test",
  );
  const page = await show(`<body style="height: 3000px"><iframe></iframe><br>
    <iframe style="scale: 0.8" width=500 height=300 src="${middle}"></iframe>`);
  const frame = await page.waitForFrame(inner);
  await frame.evaluate(() => focus());
  await select(frame, "p");
  let drawn = await matchesScreenshot();
  await frame.evaluate(() => scrollTo(0, 70));
  drawn = await matchesScreenshot(drawn);
  await page.evaluate(() => scrollTo(0, 120));
  await matchesScreenshot(drawn);
  await page.evaluate(() => scrollTo(0, 1000));
  await soon(async () => assert.equal((await locate(await reads("selection", TEXT))).state, "offscreen"));
});

test("the rectangles are right beside the developer tools, once the pointer has moved", async () => {
  const page = await show(PAGE);
  await select(page, "p");
  const width = await page.evaluate(() => innerWidth);
  await xdotool("key", "ctrl+shift+j");
  await page.waitForFunction((before) => innerWidth < before, {}, width);
  await xdotool("mousemove", "--window", browserWindow, 60, 450);
  for (let step = 0; step < 3; step++) await xdotool("sleep", 0.1, "mousemove_relative", 10, 10);
  await matchesScreenshot();
});

test("a selection in a minimized window is offscreen", async () => {
  await select(await show(PAGE), "p");
  const reading = await reads("selection", TEXT);
  await xdotool("windowminimize", browserWindow);
  await soon(async () => assert.equal((await locate(reading)).state, "offscreen"));
  await activate(browserWindow);
  await matchesScreenshot();
});
