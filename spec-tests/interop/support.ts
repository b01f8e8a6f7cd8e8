// Starts the programs that a test needs, in a home folder of their own.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { TestContext } from "node:test";

export const here = (path: string) => join(import.meta.dirname, path);

export const OLDER = "2025-11-25";
export const MODERN = "2026-07-28";

const typescript = [process.execPath, here("clients/typescript.ts")];
const inEachMode = (name: string, program: string[]) => [
  { name, program, mode: "legacy", revision: OLDER },
  { name, program, mode: "auto", revision: MODERN },
  { name, program, mode: MODERN, revision: MODERN },
];

/** Each client, in each way that it can choose a revision, and the revision that it should arrive at. */
export const CLIENTS = [
  { name: "TypeScript", program: typescript, mode: "v1", revision: OLDER },
  ...inEachMode("TypeScript", typescript),
  ...inEachMode("Python", ["python3", here("clients/python.py")]),
  ...inEachMode("Rust", [here("target/debug/examples/rust-client")]),
];

/** The tree that `provider.rs` serves for this selection. */
export const selecting = (text: string) => ({
  id: "app",
  role: "Application",
  children: [{ id: "passage", role: "Text", selected: true, content: [{ type: "text", text }] }],
});

/** A scratch home folder. It goes at the end of the test, and so does every program started in it. */
export function home(t: TestContext) {
  const path = mkdtempSync(join(tmpdir(), "interop-"));
  const stops: (() => Promise<unknown>)[] = [];
  t.after(async () => {
    await Promise.all(stops.map((stop) => stop()));
    rmSync(path, { recursive: true });
  });

  function start([command, ...args]: string[], extra: Record<string, string> = {}) {
    const env = { HOME: path, TMPDIR: path, PATH: `${here("../../target/debug")}:${process.env.PATH}`, ...extra };
    const child = spawn(command, args, { cwd: path, env, stdio: ["pipe", "pipe", "inherit"] });
    const exited = once(child, "exit");
    const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    stops.push(() => (child.kill(), exited));
    return {
      send: (line: string) => void child.stdin.write(`${line}\n`),
      async line(): Promise<string> {
        const next = await lines.next();
        assert(!next.done, `${command} ended early`);
        return next.value;
      },
      async finish() {
        child.stdin.end();
        assert.deepEqual(await exited, [0, null]);
      },
    };
  }

  /** Connects a client to the server that `file` describes, and checks the revision that they agree on. */
  async function connect(client: (typeof CLIENTS)[number], file: string, extra?: Record<string, string>) {
    const { send, line, finish } = start([...client.program, client.mode, file], extra);
    const next = async () => JSON.parse(await line());
    assert.equal(await next(), client.revision);
    return { next, finish, ask: (...command: unknown[]) => (send(JSON.stringify(command)), next()) };
  }

  return { path, start, connect };
}
