// `node provider.ts FILE MODE`: the same resource on the official TypeScript SDK, stateless, as JSON.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";

const [file = "", mode] = process.argv.slice(2);
const text: string = readFileSync(file, "utf8");
const answer: unknown = JSON.parse(text);

function current(): string {
  return mode === "unchanged" ? text : JSON.stringify(answer);
}

function app(): McpServer {
  const server = new McpServer({ name: "Bench", version: "1" });
  server.registerResource("current", "ambient://current", {}, (uri) => ({
    contents: [{ uri: uri.href, mimeType: "application/json", text: current() }],
  }));
  return server;
}

const handle = toNodeHandler(createMcpHandler(app, { responseMode: "json" }));
const server = createServer({ noDelay: true }, (request, response) => void handle(request, response));
server.listen(0, "127.0.0.1", () => console.log(`${(server.address() as AddressInfo).port} none`));
