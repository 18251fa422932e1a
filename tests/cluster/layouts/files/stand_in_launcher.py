"""A STAND-IN for the launchers of k3s, RKE2, MicroK8s and k0s, and for an operator's own wrapper script.

Installed under a launcher's name, it composes the real kubelet's command line as that launcher's source does: for
k3s and RKE2 `pkg/configfilearg`, `pkg/util/args.go` and `pkg/daemons/agent`, and for MicroK8s kubelite's options.
Of YAML it reads only JSON, and lines of `key: value` whose value is JSON or plain text.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

NAME = os.path.basename(sys.argv[0])
#: Credentials and runtime settings, which a real launcher has built in. It has no eviction settings.
BASE = "/etc/kubernetes/base.json"
#: While this exists, k3s and RKE2 act as their releases before 1.32, which pass flags in place of drop-ins.
OLD_RELEASE = "/etc/kubernetes/old-release"


def own_flag(*spellings):
    return next((value for flag, value in zip(sys.argv, sys.argv[1:]) if flag in spellings), None)


def read_settings(text):
    if text.startswith("{"):
        return json.loads(text)
    pairs = (line.split(": ", 1) for line in text.splitlines() if ": " in line and not line.startswith("#"))
    return {key: json.loads(value) if value[0] in '["' else value for key, value in pairs}


def rancher_settings():
    main = os.environ.get(f"{NAME.upper()}_CONFIG_FILE") or own_flag("--config", "-c")
    main = Path(main or f"/etc/rancher/{NAME}/config.yaml")
    settings = {}
    for path in filter(Path.exists, [main, *sorted(Path(f"{main}.d").glob("*.yaml"))]):
        for key, value in read_settings(path.read_text()).items():
            name, values = key.removesuffix("+"), value if isinstance(value, list) else [value]
            settings[name] = settings.get(name, []) + values if key.endswith("+") else values
    return settings


def with_extra(built_in, extra):
    """Every entry is passed. The first of a name replaces the built-in value, unless the name ends in + or -."""
    values = {}
    for key, _equals, value in (entry.removeprefix("--").partition("=") for entry in extra):
        name = key.rstrip("+-")
        replaced = built_in.pop(name, None)
        earlier = [replaced] if replaced and key != name else values.get(name, [])
        values[name] = [value, *earlier] if key.endswith("-") else [*earlier, value]
    values.update({name: [value] for name, value in built_in.items()})
    return [f"--{name}={value}" for name in sorted(values) for value in values[name]]


def write_drop_ins(folder, extra):
    """Copy what `config=` and `config-dir=` name, write the defaults, and return the other entries."""
    folder.mkdir(parents=True, exist_ok=True)
    named = dict(entry.removeprefix("--").partition("=")[::2] for entry in extra)
    if "config" in named:
        shutil.copyfile(named["config"], folder / "10-cli-config.conf")
    if "config-dir" in named:
        shutil.copytree(named["config-dir"], folder / "20-cli-config-dir", dirs_exist_ok=True)
    defaults = {
        **{key: value for key, value in json.loads(Path(BASE).read_text()).items() if value != "0s"},
        "evictionHard": {"imagefs.available": "5%", "nodefs.available": "5%"},
        "evictionMinimumReclaim": {"imagefs.available": "10%", "nodefs.available": "10%"},
        "fileCheckFrequency": "20s",
        "syncFrequency": "1m0s",
        "streamingConnectionIdleTimeout": "4h0m0s",
    }
    (folder / f"00-{NAME}-defaults.conf").write_text(json.dumps(defaults))
    return [entry for entry in extra if not entry.removeprefix("--").startswith(("config=", "config-dir="))]


def data_dir():
    named = own_flag("--data-dir", "-d") or rancher_settings().get("data-dir", [None])[-1]
    return Path(named or os.environ.get(f"{NAME.upper()}_DATA_DIR") or f"/var/lib/rancher/{NAME}")


def k3s():
    extra = rancher_settings().get("kubelet-arg", [])
    time.sleep(0.2)  # A real one takes seconds, so what it writes is newer than its process.
    if os.path.exists(OLD_RELEASE):
        built_in = {
            "config": BASE,
            "eviction-hard": "imagefs.available<5%,nodefs.available<5%",
            "eviction-minimum-reclaim": "imagefs.available=10%,nodefs.available=10%",
        }
        return with_extra(built_in, extra)
    folder = data_dir() / "agent/etc/kubelet.conf.d"
    return with_extra({"config-dir": folder}, write_drop_ins(folder, extra))


def rke2():
    leading = ["--volume-plugin-dir=/var/lib/kubelet/volumeplugins", "--file-check-frequency=5s"]
    return [*leading, "--sync-frequency=30s", *k3s()]


def microk8s():
    """The snap's script sees to some arguments itself, and kubelite then drops all quotes and cuts at spaces."""
    path = Path("/var/snap/microk8s/current/args/kubelet")
    time.sleep(0.2)
    path.write_bytes(path.read_bytes())
    os.environ["SNAP_DATA"] = "/var/snap/microk8s/current"
    lines = [line.strip().replace('"', "").replace("'", "") for line in path.read_text().splitlines()]
    return [os.path.expandvars(word) for line in lines if line and line[0] != "#" for word in line.split(" ")]


def k0s():
    generated = Path("/run/k0s/kubelet/config.yaml")
    generated.parent.mkdir(parents=True, exist_ok=True)
    generated.write_text(Path(BASE).read_text())
    extra = [word.partition("=")[2] for word in sys.argv if word.startswith("--kubelet-extra-args=")]
    return [f"--config={generated}", *extra[-1].split()]


def main():
    if sys.argv[1:] == ["--version"]:
        print(f"{NAME} version", subprocess.check_output(["kubelet", "--version"], text=True).split()[1] + f"+{NAME}1")
        return
    composers = {"k3s": k3s, "rke2": rke2, "kubelite": microk8s, "k0s": k0s}
    own = composers.get(NAME, lambda: [f"--config={BASE}"])()
    joined = shlex.split(Path("/var/lib/kubelet/kubeadm-flags.env").read_text())[0].partition("=")[2].split()
    command = ["/usr/bin/kubelet", "--kubeconfig=/etc/kubernetes/kubelet.conf", *joined, *own]
    log = None
    if NAME == "rke2":
        (data_dir() / "agent/logs").mkdir(parents=True, exist_ok=True)
        log = (data_dir() / "agent/logs/kubelet.log").open("a")
    while NAME in ("rke2", "k0s"):
        subprocess.run(command, stdout=log, stderr=log, check=False)
        time.sleep(1)
    os.execv(command[0], command)


main()
