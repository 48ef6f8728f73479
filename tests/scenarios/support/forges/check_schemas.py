"""Holds the mock's exchanges against GitHub's OpenAPI description.

check_schemas.py api.github.com.json exchanges.jsonl
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jsonschema import Draft4Validator
from resources import Json


def as_json_schema(node: Json) -> Json:
    """OpenAPI 3.0 has its own word for a value that may be null."""
    return {"anyOf": [{"type": "null"}, node]} if node.get("nullable") is True else node


DESCRIPTION = json.loads(Path(sys.argv[1]).read_text(), object_hook=as_json_schema)


def resolved(node: Any) -> Any:
    if "$ref" not in node:
        return node
    target = DESCRIPTION
    for key in node["$ref"].split("/")[1:]:
        target = target[key]
    return target


def mismatches(value: object, carrier: Json) -> Iterator[str]:
    schema = resolved(carrier)["content"]["application/json"]["schema"]
    whole = {"allOf": [schema], "components": DESCRIPTION["components"]}
    for error in Draft4Validator(whole).iter_errors(value):
        yield f"{list(error.absolute_path)}: {error.message[-200:]}"


def faults(exchange: Json) -> Iterator[str]:
    operation = DESCRIPTION["paths"][exchange["route"]][exchange["method"].lower()]
    known = {resolved(parameter)["name"] for parameter in operation.get("parameters", [])}
    yield from (f"unknown parameter {name}" for name in exchange["query"].keys() - known)
    if "requestBody" in operation:
        yield from mismatches(exchange["request"], operation["requestBody"])
    response = operation["responses"].get(str(exchange["status"]))
    if response is None and exchange["status"] // 100 == 2:
        yield "no such success is described"
    elif exchange["reply"] is not None:
        # Any call may be redirected, limited or refused, which few descriptions list.
        any_error = {"$ref": "#/components/responses/forbidden"}
        yield from mismatches(exchange["reply"], response or any_error)


exchanges = [json.loads(line) for line in Path(sys.argv[2]).read_text().splitlines()]
found = [
    f"{exchange['method']} {exchange['path']} {exchange['status']}: {fault}"
    for exchange in exchanges
    if exchange["route"] and not exchange["is_garbage"]
    for fault in faults(exchange)
]
sys.exit("\n".join(found) or None)
