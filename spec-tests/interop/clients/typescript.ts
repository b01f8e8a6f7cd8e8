// The official TypeScript clients, driven by lines (see ../README.md). Mode `v1` is the earlier package.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport as TransportV1 } from "@modelcontextprotocol/sdk/shared/transport.js";
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

type Server = { endpoint: string; token: string } | { command: string; args: string[] };

const [mode, file] = process.argv.slice(2);
const server: Server = JSON.parse(readFileSync(file, "utf8"));
const info = { name: "official-client", version: "1" };
const say = (value: unknown) => console.log(JSON.stringify(value));
const bearer = (token: string) => ({ requestInit: { headers: { Authorization: `Bearer ${token}` } } });

async function connectV1(): Promise<ClientV1> {
  const client = new ClientV1(info);
  const transport: TransportV1 =
    "command" in server ? new StdioV1(server) : new HttpV1(new URL(server.endpoint), bearer(server.token));
  // This client tells only its transport which revision was agreed.
  const tell = transport.setProtocolVersion?.bind(transport);
  transport.setProtocolVersion = (revision) => {
    tell?.(revision);
    say(revision);
  };
  await client.connect(transport);
  return client;
}

async function connect(): Promise<Client> {
  const negotiation = mode === "legacy" || mode === "auto" ? mode : { pin: mode };
  const client = new Client(info, { versionNegotiation: { mode: negotiation } });
  client.setNotificationHandler("notifications/resources/updated", ({ params }) => say({ updated: params.uri }));
  await client.connect(
    "command" in server
      ? new StdioClientTransport(server)
      : new StreamableHTTPClientTransport(new URL(server.endpoint), bearer(server.token)),
  );
  say(client.getNegotiatedProtocolVersion());
  return client;
}

const client = await (mode === "v1" ? connectV1() : connect());
const commands: Record<string, (name: string, args: Record<string, unknown>) => Promise<unknown>> = {
  resources: () => client.listResources(),
  templates: () => client.listResourceTemplates(),
  tools: () => client.listTools(),
  read: (uri) => client.readResource({ uri }),
  call: (name, args) => client.callTool({ name, arguments: args }),
  watch: async (uri) => {
    assert(client instanceof Client);
    const watch = await client.listen({ resourceSubscriptions: [uri] });
    say(watch.honoredFilter);
    return { ended: await watch.closed };
  },
};
for await (const line of createInterface(process.stdin)) {
  const [command, name, args] = JSON.parse(line);
  say(await commands[command](name, args).catch((error) => ({ error: error.code ?? String(error) })));
}
await client.close();
