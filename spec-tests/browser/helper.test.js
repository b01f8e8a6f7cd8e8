// The install script, and the extension's tie to its helper.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import {
  browserPid,
  descriptor,
  home,
  openOptions,
  otherProgram,
  profile,
  reads,
  repository,
  run,
  select,
  show,
  soon,
  start,
} from "./desktop.js";

const INSTALL = repository("examples/browser/install");
const manifestIn = (folder) => join(folder, "NativeMessagingHosts/rs.ambient_context.serve.json");

test("the icon says when the helper has died or is missing, and the extension reconnects", async () => {
  const options = await openOptions();
  const iconSays = (badge, title) =>
    soon(async () => {
      assert.equal(await options.evaluate(() => chrome.action.getBadgeText({})), badge);
      assert.match(await options.evaluate(() => chrome.action.getTitle({})), title);
    });
  await select(await show("<p>Slack water</p>"), "p");
  const first = await reads("selection", "Slack water");
  await iconSays("", /sharing/);
  await using _ = await otherProgram();

  const manifest = manifestIn(profile);
  renameSync(manifest, `${manifest}.away`);
  try {
    process.kill(descriptor().pid, "SIGKILL");
    await iconSays("!", /exited/);
    await iconSays("!", /not found.*install/);
  } finally {
    renameSync(`${manifest}.away`, manifest);
  }
  const second = await reads("selection", "Slack water", "--pid", browserPid);
  assert.notEqual(second.answer.instance, first.answer.instance);
  assert.equal(descriptor().used, false);
  await iconSays("", /sharing/);
});

test("the installed helper runs from an odd path, and refuses a message over the limit", async () => {
  const odd = join(home, `it's "odd" \\ $(x)`);
  mkdirSync(odd);
  symlinkSync(repository("target/debug/ambient-context"), join(odd, "ambient-context"));
  await run(INSTALL, [odd], { PATH: `${odd}:${process.env.PATH}` });
  await using helper = start(JSON.parse(readFileSync(manifestIn(odd))).path, []);
  helper.child.stdin.write(Uint32Array.of(16 * 1024 * 1024 + 1));
  await soon(() => assert.match(helper.stderr, /limit of 16 MiB/));
  assert.equal(helper.stdout, "");
});

for (const [system, installed, absent] of [
  ["Linux", [".config/chromium", ".config/BraveSoftware/Brave-Browser"], ".config/google-chrome"],
  ["Darwin", ["Library/Application Support/Google/Chrome"], "Library/Application Support/Chromium"],
]) {
  test(`install registers the helper for each browser that is installed, where uname says ${system}`, async () => {
    const HOME = mkdtempSync(join(home, system));
    writeFileSync(join(HOME, "uname"), `#!/bin/sh\necho ${system}\n`, { mode: 0o755 });
    const env = { HOME, PATH: `${HOME}:${repository("target/debug")}:${process.env.PATH}` };
    await assert.rejects(run(INSTALL, [], env), { code: 1, stderr: /found no browser/ });
    for (const folder of installed) mkdirSync(join(HOME, folder), { recursive: true });
    await run(INSTALL, [], env);
    for (const folder of installed) assert(existsSync(manifestIn(join(HOME, folder))));
    assert(!existsSync(join(HOME, absent)));
  });
}

test("install says what is wrong", async () => {
  await assert.rejects(run(INSTALL, ["one", "two"]), { code: 2, stderr: /usage/ });
  await assert.rejects(run(INSTALL, [""]), { code: 2, stderr: /empty/ });
  await assert.rejects(run("/bin/bash", [INSTALL, "folder"], { PATH: dirname(profile) }), {
    code: 1,
    stderr: /not on PATH/,
  });
});
