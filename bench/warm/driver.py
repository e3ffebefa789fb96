"""Runs jobs one after another in one JVM, each as an application with a log of its own.

A client connects to the socket and sends the line {"job": "module.function", "args": {...}, "conf": {...}}.
It gets {"error": "...", "runs": N} when the application has ended, and cancels it by closing its own side.
"""

import contextlib
import gc
import importlib
import json
import os
import socket
import socketserver
import sys
import threading
import traceback
from collections import Counter

from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession


def cancel_when_closed(client: socket.socket, context: SparkContext, ended: threading.Event) -> None:
    with contextlib.suppress(Exception):
        client.recv(1)
        # The job may be between two actions, and go on to start another.
        while not ended.wait(0.02):
            context.cancelAllJobs()


def run(client: socket.socket, job: str, args: dict[str, object], conf: dict[str, str]) -> None:
    module, name = job.split(".")
    context = SparkContext(appName=name, conf=SparkConf().setAll(list(conf.items())))
    context.setInterruptOnCancel(True)
    spark, ended = SparkSession(context), threading.Event()
    threading.Thread(target=cancel_when_closed, args=(client, context, ended), daemon=True).start()
    try:
        getattr(importlib.import_module(module), name)(spark, **args)
    finally:
        ended.set()
        with contextlib.suppress(Exception):
            spark.stop()


def main() -> None:
    runs: Counter[str] = Counter()
    # Stopping a context waits for a server's next poll, which would round every time up to half a second.
    socketserver.BaseServer.serve_forever.__defaults__ = (0.005,)
    SparkContext._ensure_initialized()
    with socket.create_server(sys.argv[1], family=socket.AF_UNIX) as server:
        while True:
            client, _ = server.accept()
            with client, contextlib.suppress(OSError):
                request, error = json.loads(client.makefile().readline()), ""
                try:
                    if request["conf"]:
                        runs[request["job"]] += 1
                        run(client, request["job"], request["args"] or {}, request["conf"])
                except Exception as failure:  # noqa: BLE001 - jobs fail in many ways, some on purpose
                    traceback.print_exc()
                    error = f"{type(failure).__name__}: {str(failure)[:2000]}"
                gc.collect()
                client.sendall(json.dumps({"error": error, "runs": runs[request["job"]]}).encode())
            if SparkContext._gateway is not None and SparkContext._gateway.proc.poll() is not None:
                os._exit(1)  # a task ran out of memory, and took the JVM with it


if __name__ == "__main__":
    main()
