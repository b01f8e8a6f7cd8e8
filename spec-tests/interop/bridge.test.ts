// Appendices A and B: official clients start the bridge from the README's configuration, and use the example editor.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CLIENTS, here, home } from "./support.ts";

const block = /```json\n([^`]*"mcpServers"[^`]*)```/.exec(readFileSync(here("../../README.md"), "utf8"));
assert(block, "README.md has no mcpServers block");
const [configuration] = Object.values(JSON.parse(block[1]).mcpServers);

for (const kind of CLIENTS.filter(({ name }) => name !== "Rust")) {
  test(`the bridge serves one project to ${kind.name} in mode ${kind.mode}`, { timeout: 120_000 }, async (t) => {
    const { path, start, connect } = home(t);
    for (const project of ["harbour", "payroll"]) {
      mkdirSync(join(path, project));
      writeFileSync(join(path, project, "notes.txt"), `Notes\nabout the ${project}\n`);
    }
    const editor = start([here("../../target/debug/examples/editor")]);
    const type = async (...commands: string[]) => {
      commands.forEach(editor.send);
      assert.deepEqual(await Promise.all(commands.map(editor.line)), commands.map(() => "ok"));
    };

    // If the client passed this variable on, the bridge would look in the wrong folder.
    const stripped = { AMBIENT_CONTEXT_DIR: join(path, "elsewhere") };
    writeFileSync(join(path, "server.json"), JSON.stringify(configuration));
    const client = await connect(kind, join(path, "server.json"), stripped);
    const call = (tool: string, args: object) => client.ask("call", tool, args);
    assert.equal((await client.ask("tools")).tools.length, 6);
    await type("on", "open harbour", "select 2 2");

    const asked = call("request_access", {});
    const refusedEarly = asked.then((result) => JSON.stringify(result));
    assert.equal(await Promise.race([editor.line(), refusedEarly]), "request 1 from official-client");
    await type("approve 1");
    const { state, binding } = (await asked).structuredContent;
    assert.equal(state, "granted");

    const { context, current } = (await call("context_current", { binding })).structuredContent;
    assert.equal(context.document, "notes.txt");
    const [selection] = current.root.children[0].children;
    assert.deepEqual([selection.selected, selection.content[0].text], [true, "about the harbour"]);

    await type("open payroll", "select 2 2");
    const refusal = await call("context_current", { binding });
    assert.deepEqual([refusal.isError, refusal.structuredContent.reason], [true, "project_changed"]);
    assert.doesNotMatch(JSON.stringify(refusal), /payroll/);
    await client.finish();
    await editor.finish();
  });
}
