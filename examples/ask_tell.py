#!/usr/bin/env python3
"""Tunes a Python function through a daemon's ask and tell routes: ask_tell.py [SOCKET]."""

import http.client
import json
import socket
import sys
import timeit
import zlib
from functools import partial
from typing import Any

SOCKET = sys.argv[1] if len(sys.argv) > 1 else "/run/autotuned.socket"
DATA = b"".join(b"%d," % (i * i) for i in range(4000))
TASK = {
    "name": "deflate",
    "backend": "external",
    "version": zlib.ZLIB_RUNTIME_VERSION,  # stored trials are reused until this changes
    "params": {"chunk": [64, 1024, 16384], "memory": "range(6, 10)"},
    "default": {"chunk": 64, "memory": 8},
}


def deflate(chunk: int, memory: int) -> bytes:
    packer = zlib.compressobj(memLevel=memory)
    pieces = [packer.compress(DATA[at : at + chunk]) for at in range(0, len(DATA), chunk)]
    return b"".join(pieces) + packer.flush()


def take_step(lease: dict[str, Any]) -> dict[str, Any]:
    """Runs what the lease says, in its order. The daemon decides everything else."""
    results: list[float] = []
    try:
        for config in (lease["configs"][position] for position in lease["order"]):
            if lease["step"] == "time":
                results.append(timeit.timeit(partial(deflate, **config), number=1))
            elif zlib.decompress(deflate(**config)) != DATA:
                return {"status": "wrong", "reason": "the data did not come back"}
    except zlib.error as error:
        return {"status": "crash", "reason": str(error), "results": results}
    return {"results": results}


def post(path: str, body: dict[str, Any]) -> Any:
    connection = http.client.HTTPConnection("localhost")
    with socket.socket(socket.AF_UNIX) as connection.sock:
        connection.sock.connect(SOCKET)
        connection.request("POST", path, json.dumps(body).encode())
        response = connection.getresponse()
        reply = json.load(response)
    if response.status >= 400:
        sys.exit(reply["error"]["message"])
    return reply


def main() -> None:
    job = post("/v1/jobs", {"task": TASK, "race": True, "trials": 8})
    reply: dict[str, Any] = {"state": "wait"}
    while reply["state"] != "over":
        if reply["state"] == "leased":
            (lease,) = reply["leases"]
            reply = post(f"/v1/leases/{lease['id']}", take_step(lease))
        else:
            reply = post("/v1/leases", {"job": job["id"]})
    if "error" in reply["job"]:
        sys.exit(reply["job"]["error"]["message"])
    print(json.dumps(reply["job"]["best"]))


if __name__ == "__main__":
    main()
