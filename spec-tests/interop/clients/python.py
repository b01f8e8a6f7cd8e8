"""The official Python client, driven by lines (see ../README.md)."""

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.client.subscriptions import ResourceUpdated
from mcp.types import Implementation
from pydantic import BaseModel


def say(value: object) -> None:
    if isinstance(value, BaseModel):
        value = value.model_dump(mode="json", by_alias=True, exclude_none=True)
    print(json.dumps(value), flush=True)


async def run(client: Client, command: list[Any]) -> object:
    match command:
        case ["resources"]:
            return await client.list_resources()
        case ["templates"]:
            return await client.list_resource_templates()
        case ["tools"]:
            return await client.list_tools()
        case ["read", uri]:
            return await client.read_resource(uri)
        case ["call", name, arguments]:
            return await client.call_tool(name, arguments)
        case ["watch", uri]:
            async with client.listen(resource_subscriptions=[uri]) as watch:
                say(watch.honored)
                async for event in watch:
                    assert isinstance(event, ResourceUpdated)
                    say({"updated": event.uri})
            return {"ended": "graceful"}  # any other end raises
    raise ValueError(command)


async def main(mode: str, server: dict[str, Any]) -> None:
    # A plain HTTP client, as a user would make to add the token. It gives up on a stream after 5 quiet seconds.
    headers = {"Authorization": f"Bearer {server.get('token')}"}
    async with (
        httpx2.AsyncClient(headers=headers) as http,
        Client(
            StdioServerParameters(**server)
            if "command" in server
            else streamable_http_client(server["endpoint"], http_client=http),
            mode=mode,
            client_info=Implementation(name="official-client", version="1"),
        ) as client,
    ):
        say(client.protocol_version)
        while line := await asyncio.to_thread(sys.stdin.readline):
            try:
                say(await run(client, json.loads(line)))
            except MCPError as error:
                say({"error": error.code})


asyncio.run(main(sys.argv[1], json.loads(Path(sys.argv[2]).read_bytes())))
