"""A small agent on the official Python SDK: python_client.py SERVER_URL [MODEL_URL].

Without a model, it only signs in.
"""

import asyncio
import json
import sys

import httpx2
from mcp import Client
from mcp.client.oauth import BrowserAuth, FileOAuthStore

PREFIX = "home_"


async def converse(client: Client, model: httpx2.AsyncClient, tools: list[dict]) -> None:
    messages = [{"role": "user", "content": "Go ahead."}]
    while True:
        answer = await model.post("/chat/completions", json={"messages": messages, "tools": tools})
        message = answer.json()["choices"][0]["message"]
        if "tool_calls" not in message:
            return
        call = message["tool_calls"][0]["function"]
        name, arguments = call["name"].removeprefix(PREFIX), json.loads(call["arguments"])
        result = await client.call_tool(name, arguments)
        text = "\n".join(part.text for part in result.content)
        messages += [message, {"role": "tool", "content": text}]


async def main(server_url: str, model_url: str | None = None) -> None:
    auth = BrowserAuth("Python SDK", store=FileOAuthStore("~/tokens", encryption_key=None))
    async with Client(server_url, auth=auth) as client:
        listed = await client.list_tools()
        tools = [{"function": {"name": PREFIX + tool.name}} for tool in listed.tools]
        if model_url:
            async with httpx2.AsyncClient(base_url=model_url, timeout=60) as model:
                await converse(client, model, tools)


asyncio.run(main(*sys.argv[1:]))
