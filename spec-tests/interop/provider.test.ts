// Section 7: each official client lists, reads and watches our provider.
import assert from "node:assert/strict";
import { describe, test, type TestContext } from "node:test";
import { setTimeout } from "node:timers/promises";
import { CLIENTS, here, home, MODERN, selecting } from "./support.ts";

const CURRENT = "ambient://current";

async function begin(t: TestContext, kind: (typeof CLIENTS)[number]) {
  const { start, connect } = home(t);
  const provider = start([here("target/debug/examples/provider")]);
  const descriptor = await provider.line();
  const client = await connect(kind, descriptor);
  const read = async (uri: string) => JSON.parse((await client.ask("read", uri)).contents[0].text);
  return { provider, client, read, another: () => connect(kind, descriptor) };
}

describe("a provider", { concurrency: 3, timeout: 300_000 }, () => {
  for (const kind of CLIENTS) {
    test(`is listed and read by ${kind.name} in mode ${kind.mode}`, async (t) => {
      const { client, read } = await begin(t, kind);
      assert.equal((await client.ask("resources")).resources[0].uri, CURRENT);
      assert.equal((await client.ask("templates")).resourceTemplates[0].uriTemplate, "ambient://location/{id}");
      assert.equal((await client.ask("tools")).tools[0].name, "context_current");

      const answer = await read(CURRENT);
      assert.deepEqual(answer.root, selecting("high tide 🌊"));
      assert.deepEqual((await client.ask("call", "context_current", {})).structuredContent, answer);
      const rects = [{ x: 10, y: 20, w: 104.5, h: 16 }];
      assert.deepEqual(await read("ambient://location/passage"), { id: "passage", state: "visible", rects });
      // Each era has its code for this, and the newer TypeScript client reports both as the modern one.
      const { error } = await client.ask("read", "ambient://location/never-issued");
      assert([-32602, -32002].includes(error), `the error was ${error}`);
      await client.finish();
    });

    if (kind.revision !== MODERN) continue;
    test(`is watched by ${kind.name} in mode ${kind.mode}`, async (t) => {
      const { provider, client, read, another } = await begin(t, kind);
      const watcher = await another();
      await read(CURRENT);
      assert.deepEqual(await watcher.ask("watch", CURRENT), { resourceSubscriptions: [CURRENT] });
      // Longer than the Python client lets a stream be silent.
      await setTimeout(6000);

      provider.send("low tide");
      assert.deepEqual(await watcher.next(), { updated: CURRENT });
      assert.deepEqual((await read(CURRENT)).root, selecting("low tide"), "and not from the client's cache");
      await client.finish();
      await provider.finish();
      assert.deepEqual(await watcher.next(), { ended: "graceful" });
    });
  }
});
