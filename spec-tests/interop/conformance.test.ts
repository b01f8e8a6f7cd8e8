// The official conformance suite, on the scenarios that apply to a provider.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { pipeline } from "node:stream";
import { test, type TestContext } from "node:test";
import { promisify } from "node:util";
import { here, home, MODERN, OLDER } from "./support.ts";

/** The others call for prompts, tools and resources of the suite's own naming, or for sessions. */
const SCENARIOS = {
  "server-initialize": [OLDER],
  ping: [OLDER],
  "resources-list": [OLDER, MODERN],
  "tools-list": [OLDER, MODERN],
  "server-sse-multiple-streams": [MODERN], // the older form needs a session
  "dns-rebinding-protection": [OLDER, MODERN],
  "sep-2164-resource-not-found": [MODERN],
  "http-header-validation": [MODERN],
  "server-stateless": [MODERN],
  caching: [MODERN],
};

/** The suite cannot send a token, so this adds it. Every other header passes as it was written. */
async function proxy(t: TestContext, { endpoint, token }: { endpoint: string; token: string }): Promise<string> {
  const server = createServer((asked, answer) => {
    const headers = [...asked.rawHeaders, "Authorization", `Bearer ${token}`];
    const onward = request(endpoint, { method: asked.method, headers, agent: false }, (response) => {
      answer.writeHead(response.statusCode ?? 502, response.rawHeaders).flushHeaders();
      pipeline(response, answer, () => {});
    });
    asked.pipe(onward.on("error", () => answer.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const address = server.address();
  assert(address && typeof address === "object");
  return `http://127.0.0.1:${address.port}/mcp`;
}

for (const [scenario, revisions] of Object.entries(SCENARIOS)) {
  for (const revision of revisions) {
    test(`conformance: ${scenario} in ${revision}`, { timeout: 120_000 }, async (t) => {
      const provider = home(t).start([here("target/debug/examples/provider")]);
      const url = await proxy(t, JSON.parse(readFileSync(await provider.line(), "utf8")));
      const options = ["--url", url, "--scenario", scenario, "--spec-version", revision];
      // It fails for a check that is not listed, and also for a listed one that passes.
      options.push("--expected-failures", here("expected-failures.yml"));
      const run = promisify(execFile)(here("node_modules/.bin/conformance"), ["server", ...options]);
      const { stdout } = await run.catch((error) => assert.fail(error.stdout + error.stderr));
      const summary = /Passed: [1-9].*/.exec(stdout);
      assert(summary, `no check ran:\n${stdout}`);
      t.diagnostic(summary[0]);
    });
  }
}
