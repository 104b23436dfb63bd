"""Asking a model server for the context that it gives each model, in fields that DSH does not read."""

import contextlib
import re
from collections.abc import Sequence
from typing import Any

import aiohttp

_SECONDS = 3
_MOST_ASKED_ABOUT = 30


async def context_sizes(url: str, key: str, models: Sequence[str]) -> dict[str, int]:
    """Only of those that it tells. The size that a model was trained for is not what it is served with."""
    root = url.removesuffix("/v1")
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    async with aiohttp.ClientSession(headers=headers, timeout=aiohttp.ClientTimeout(_SECONDS)) as client:

        async def ask(address: str, **body: str) -> dict[str, Any]:
            with contextlib.suppress(aiohttp.ClientError, TimeoutError, ValueError, TypeError):
                async with client.request(
                    "POST" if body else "GET", address, json=body or None, allow_redirects=False
                ) as answer:
                    return dict(await answer.json(content_type=None)) if answer.ok else {}
            return {}

        # llama.cpp and vLLM.
        listed = await ask(f"{url}/models")
        sizes = _sizes(listed.get("data"), "id", "max_model_len") | _sizes(
            listed.get("data"), "id", "meta", "n_ctx"
        )
        if not sizes:
            lm_studio = await ask(f"{root}/api/v0/models")
            sizes = _sizes(lm_studio.get("data"), "id", "loaded_context_length")
        if not sizes and "models" in (ollama := await ask(f"{root}/api/ps")):
            sizes = _sizes(ollama["models"], "name", "context_length")
            for model in [name for name in models if name not in sizes][:_MOST_ASKED_ABOUT]:
                parameters = str((await ask(f"{root}/api/show", model=model)).get("parameters"))
                if found := re.search(r"\bnum_ctx\s+([1-9]\d{0,8})\b", parameters):
                    sizes[model] = int(found[1])
    return sizes


def _sizes(rows: object, name: str, *path: str) -> dict[str, int]:
    found = {}
    for row in rows if isinstance(rows, list) else ():
        with contextlib.suppress(KeyError, TypeError):
            value = row
            for step in path:
                value = value[step]
            if isinstance(value, int) and value > 0:
                found[str(row[name])] = value
    return found
