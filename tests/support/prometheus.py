"""The real Prometheus and promtool, on loopback, with history that promtool has loaded or targets that it scrapes."""

import json
import re
import subprocess
import urllib.parse
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from threading import Event

ROOT = Path(__file__).resolve().parents[2]


def program(name):
    path = ROOT / ".venv/prometheus" / name
    assert path.exists(), f"{name} is missing: run tools/setup-prometheus.sh"
    return str(path)


def promtool(*arguments, stdin=""):
    done = subprocess.run([program("promtool"), *map(str, arguments)], input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def load(folder, series):
    """Store `series`, which yields a name with its labels, and its pairs of a time and a value."""
    with (folder / "history.txt").open("w") as file:
        for name, samples in series:
            file.write("".join([f"{name} {value} {time}\n" for time, value in samples]))
        file.write("# EOF\n")
    # promtool reads the whole file once for each block.
    arguments = ("--max-block-duration=2000h", "--quiet", folder / "history.txt", folder / "data")
    promtool("tsdb", "create-blocks-from", "openmetrics", *arguments)
    (folder / "history.txt").unlink()


class Server:
    def __init__(self, url):
        self.url = url

    def get(self, path, **query):
        with urllib.request.urlopen(f"{self.url}/api/v1/{path}?{urllib.parse.urlencode(query)}", timeout=60) as answer:
            return json.load(answer)["data"]

    def query(self, expression):
        return self.get("query", query=expression)["result"]


@contextmanager
def running(folder, config=None, *flags):
    """Prometheus chooses its own port, and names it in its log."""
    (folder / "prometheus.yml").write_text(json.dumps(config or {}))
    log = folder / "prometheus.log"
    command = [
        program("prometheus"),
        f"--config.file={folder}/prometheus.yml",
        f"--storage.tsdb.path={folder}/data",
        "--storage.tsdb.retention.time=1y",
        "--web.listen-address=127.0.0.1:0",
        *flags,
    ]
    with log.open("w") as file, subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=file) as process:
        try:
            for _look in range(2400):
                if "ready to receive web requests" in log.read_text() or process.poll() is not None:
                    break
                Event().wait(0.05)  # Unit tests replace time.sleep.
            address = re.search(r'Listening on" .*address=(\S+)', log.read_text())
            assert process.poll() is None, log.read_text()
            yield Server(f"http://{address[1]}")
        finally:
            process.kill()
