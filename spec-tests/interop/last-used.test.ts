// Appendix B: one call to the bridge gives an official client the selection in the app that the user was last in.
import assert from "node:assert/strict";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test, type TestContext } from "node:test";
import { setTimeout } from "node:timers/promises";
import { CLIENTS, here, home, selecting } from "./support.ts";

/** A PNG of one pixel. */
const PICTURE = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

/** Starts two apps, one on the library and one on `serve`, and a client whose bridge allows those that are named. */
async function begin(t: TestContext, kind: (typeof CLIENTS)[number], allowed: string[]) {
  const { path, start, connect } = home(t);

  /** Starts an app. The result sends it a line that reports a use, and waits until the descriptor shows that use. */
  async function app(command: string[]) {
    const { send, line } = start(command);
    const descriptor = await line();
    const lastUse = () => (JSON.parse(readFileSync(descriptor, "utf8")).used ? statSync(descriptor).mtimeMs : null);
    return async (input: string) => {
      // R8.24: uses that are closer together than this have no promised order.
      await setTimeout(100);
      const before = lastUse();
      send(input);
      while (lastUse() === before) await setTimeout(5, null, { signal: t.signal });
    };
  }
  const selectInNotes = await app([here("target/debug/examples/provider")]);
  const tellSketch = await app(["ambient-context", "serve", "--name", "Sketch"]);
  const showInSketch = (root: object) => tellSketch(JSON.stringify({ root, used: true }));

  const args = ["mcp", ...allowed.flatMap((name) => ["--allow", name])];
  writeFileSync(join(path, "server.json"), JSON.stringify({ command: "ambient-context", args }));
  const client = await connect(kind, join(path, "server.json"));
  // A client checks a result against the tool's output schema only if it has listed the tools.
  await client.ask("tools");
  return { selectInNotes, showInSketch, ask: () => client.ask("call", "context_current", {}) };
}

for (const kind of CLIENTS.filter(({ name }) => name !== "Rust")) {
  describe(`one call from ${kind.name} in mode ${kind.mode}`, { timeout: 120_000 }, () => {
    test("reads the right app each time that the user switches", async (t) => {
      const { selectInNotes, showInSketch, ask } = await begin(t, kind, ["notes", "sketch"]);
      const select = { Notes: selectInNotes, Sketch: (text: string) => showInSketch(selecting(text)) };

      const visits = ["Sketch", "Notes", "Sketch", "Sketch", "Notes", "Notes", "Sketch"] as const;
      for (const [number, app] of visits.entries()) {
        const text = `passage ${number} in ${app}`;
        await select[app](text);
        const { name, current, other_apps } = (await ask()).structuredContent;
        assert.equal(name, app);
        assert.deepEqual(current.root.children, selecting(text).children);
        assert.equal(other_apps.length, 1);
      }
    });

    test("is refused if the last app is not allowed, and reads no other", async (t) => {
      const { selectInNotes, showInSketch, ask } = await begin(t, kind, ["notes"]);
      await selectInNotes("spring tide");
      await showInSketch(selecting("neap tide"));

      const refusal = await ask();
      assert.deepEqual([refusal.isError, refusal.structuredContent.reason], [true, "access_required"]);
      assert.match(refusal.content[0].text, /Sketch.*--allow/s);
      assert.doesNotMatch(JSON.stringify(refusal), /spring tide|neap tide/);
    });

    test("gives a selected image as an image block that the client accepts", async (t) => {
      const { showInSketch, ask } = await begin(t, kind, ["notes", "sketch"]);
      const image = { type: "image", mimeType: "image/png", data: PICTURE };
      const picture = { id: "picture", role: "Image", selected: true, content: [image] };
      await showInSketch({ id: "app", role: "Application", children: [picture] });

      const { content, structuredContent } = await ask();
      const [text, ...images] = content;
      assert.deepEqual(images, [image]);
      assert.equal(structuredContent, undefined);
      assert.equal(JSON.parse(text.text).current.root.children[0].id, "picture");
      assert(!text.text.includes(PICTURE), "the image is also in the text");
    });
  });
}
