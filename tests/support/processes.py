"""Real errorbar processes, on loopback."""

import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

ERRORBAR = str(Path(sys.executable).with_name("errorbar"))


def unused_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "Timed out"
        time.sleep(0.05)
    return result


def is_healthy(address):
    try:
        with urllib.request.urlopen(f"{address}/healthz", timeout=5):
            return True
    except OSError:
        return False


@contextmanager
def running(command, port, log, **options):
    """Start a server, give its address once it answers, and stop it afterwards."""
    address = f"http://127.0.0.1:{port}"
    with log.open("w") as output:
        process = subprocess.Popen(
            [str(each) for each in command], stdout=output, stderr=subprocess.STDOUT, **options
        )
    try:
        wait_until(lambda: process.poll() is not None or is_healthy(address))
        assert process.poll() is None, log.read_text()
        yield address
    finally:
        process.terminate()
        process.wait(60)


def serving(home, workers=1, **options):
    """`errorbar serve`. What it prints goes to server.log, beside the home folder."""
    port = unused_port()
    command = [ERRORBAR, "--home", home, "serve", "--port", port, "--workers", workers]
    return running(command, port, home.with_name("server.log"), **options)
