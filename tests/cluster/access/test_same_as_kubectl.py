"""kubectl and the collection get the same files and environment, and each asks the cluster it chose who it is.

The first cluster is the lab. The second is a stand-in on loopback, which answers with the token that it was shown.
"""

import base64
import json
import os
import shutil
import subprocess
from types import SimpleNamespace

import pytest
import yaml
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.connection import connect
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.scripted_server import scripted_server
from support.tunnel import tunnel_to

REVIEWS = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
REVIEW = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
EXEC = "client.authentication.k8s.io/v1"
#: Prints the status in the variable that its argument names, if it was told about the cluster.
PLUGIN = f"""#!/bin/sh
case $KUBERNETES_EXEC_INFO in *'"server"'*) ;; *) exit 1;; esac
printf '{{"apiVersion": "{EXEC}", "kind": "ExecCredential", "status": %s}}' "$(printenv "$1")"
"""
REFUSED = "refused"


def config(current=None, contexts=None, clusters=None, users=None):
    def named(kind, entries):
        return [{"name": name, kind: entry} for name, entry in (entries or {}).items()]

    pairs = {name: {"cluster": cluster, "user": user} for name, (cluster, user) in (contexts or {}).items()}
    lists = {"contexts": named("context", pairs), "clusters": named("cluster", clusters), "users": named("user", users)}
    return yaml.safe_dump({"apiVersion": "v1", "kind": "Config", "current-context": current, **lists})


def single(cluster, user):
    return config("it", {"it": ("it", "it")}, {"it": cluster}, {"it": user})


def plugin(variable="STATUS", **more):
    fields = {"command": "./plugin", "args": [variable], "interactiveMode": "Never", "provideClusterInfo": True}
    return {"exec": {"apiVersion": EXEC, **fields, **more}}


def pem(section, key):
    return base64.b64decode(section[f"{key}-data"]).decode()


@pytest.fixture(scope="module")
def known(lab, tmp_path_factory):
    stored = yaml.safe_load((lab.dir / "kubeconfig").read_text())
    with lab.namespace() as namespace, scripted_server(tmp_path_factory.mktemp("second")) as second:
        second.script = lambda request: {
            **REVIEW,
            "status": {"userInfo": {"username": f"second:{request.authorization}"}},
        }
        tokens = {}
        for name in ("ann", "bob"):
            lab.kubectl("-n", namespace, "create", "serviceaccount", name)
            tokens[name] = lab.kubectl("-n", namespace, "create", "token", name).strip()
        yield SimpleNamespace(
            lab=stored["clusters"][0]["cluster"],
            admin=stored["users"][0]["user"],
            second={"server": second.url, "certificate-authority": second.ca_cert},
            **tokens,
        )


def two(k):
    """Two complete files with no name in common."""
    return {
        "a": config("a", {"a": ("a", "a")}, {"a": k.lab}, {"a": {"token": k.ann}}),
        "b": config("b", {"b": ("b", "b")}, {"b": k.second}, {"b": {"token": "other"}}),
    }


def with_files(k):
    cluster = {"server": k.lab["server"], "certificate-authority": "../pki/ca"}
    return {
        "one/a": config("a", {"a": ("a", "a")}, {"a": cluster}),
        "pki/ca": pem(k.lab, "certificate-authority"),
        "two/b": config(users={"a": {"client-certificate": "cert", "client-key": "./key"}}),
        "two/cert": pem(k.admin, "client-certificate"),
        "two/key": pem(k.admin, "client-key"),
    }


def token(value):
    return json.dumps({"token": value})


def certificate(k):
    cert, key = pem(k.admin, "client-certificate"), pem(k.admin, "client-key")
    return json.dumps({"clientCertificateData": cert, "clientKeyData": key})


EVERYTHING = {
    "as": "Zoë",
    "as-uid": "7",
    "as-groups": ["cn=ops,dc=example", "b"],
    "as-user-extra": {"example.com/scope": ["one", "two"]},
}
#: Each gives the end of the expected user name, KUBECONFIG, and files; a name in capitals is a variable instead.
CASES = {
    "the first current context wins": ("ann", "a:b", two),
    "also in the other order": ("second:Bearer other", "b:a", two),
    "missing and empty files are passed over": (
        "ann",
        ":gone:empty:notes::a:b:a",
        lambda k: {**two(k), "empty": "", "notes": "# nothing yet\n"},
    ),
    "a file may only choose": ("second:Bearer other", "c:a:b", lambda k: {**two(k), "c": "current-context: b\n"}),
    "an empty current context chooses nothing": ("ann", "c:a:b", lambda k: {**two(k), "c": config("")}),
    "the first cluster of a name wins": (
        "second:Bearer x",
        "c:e",
        lambda k: {"c": config(clusters={"it": k.second}), "e": single(k.lab, {"token": "x"})},
    ),
    "the first user of a name wins whole": (
        "bob",
        "c:e",
        lambda k: {"c": config(users={"it": {"token": k.bob}}), "e": single(k.lab, {**k.admin, "as": "eve"})},
    ),
    "a context finds its user in another file": (
        "ann",
        "c:a:b",
        lambda k: {**two(k), "c": config("c", {"c": ("a", "a")})},
    ),
    "paths start at the file that holds them": ("kubernetes-admin", "one/a:two/b", with_files),
    "a byte order mark and CRLF": ("ann", "a", lambda k: {"a": "\ufeff" + two(k)["a"].replace("\n", "\r\n")}),
    "JSON": ("ann", "a", lambda k: {"a": json.dumps(yaml.safe_load(two(k)["a"]), indent="\t")}),
    "the default file": ("ann", "", lambda k: {".kube/config": two(k)["a"]}),
    "a token file": ("bob", "d/a", lambda k: {"d/a": single(k.lab, {"tokenFile": "t"}), "d/t": k.bob + "\n"}),
    "a token file beside a token": (
        "bob",
        "a",
        lambda k: {"a": single(k.lab, {"token": k.ann, "tokenFile": "t"}), "t": k.bob},
    ),
    "a password": ("second:Basic dTpw", "a", lambda k: {"a": single(k.second, {"username": "u", "password": "p"})}),
    "impersonation": ("Zoë", "a", lambda k: {"a": single(k.lab, {**k.admin, **EVERYTHING})}),
    "a plugin sees the environment": ("ann", "d/a", lambda k: {"d/a": single(k.lab, plugin()), "STATUS": token(k.ann)}),
    "a plugin's own variables win": (
        "bob",
        "d/a",
        lambda k: {
            "d/a": single(k.lab, plugin(env=[{"name": "STATUS", "value": token(k.bob)}])),
            "STATUS": token(k.ann),
        },
    ),
    "a plugin gives a certificate": (
        "kubernetes-admin",
        "d/a",
        lambda k: {"d/a": single(k.lab, plugin()), "STATUS": certificate(k)},
    ),
    "a token keeps a plugin from running": (
        "bob",
        "d/a",
        lambda k: {"d/a": single(k.lab, {**plugin(), "token": k.bob}), "STATUS": token(k.ann)},
    ),
    "a server name": (
        "ann",
        "a",
        lambda k: {"a": single({**k.lab, "tls-server-name": "kubernetes"}, {"token": k.ann})},
    ),
    "a wrong server name": (REFUSED, "a", lambda k: {"a": single({**k.lab, "tls-server-name": "no"}, k.admin)}),
    "a failing plugin": (REFUSED, "d/a", lambda k: {"d/a": single(k.lab, plugin(provideClusterInfo=False))}),
    "groups without a user": (REFUSED, "a", lambda k: {"a": single(k.lab, {**k.admin, "as-groups": ["g"]})}),
    "a broken file after a good one": (REFUSED, "a:c", lambda k: {**two(k), "c": "users: [\n"}),
    "a current context that no file has": (REFUSED, "c:a", lambda k: {**two(k), "c": config("typo")}),
    "a name twice in one file": (
        REFUSED,
        "a",
        lambda k: {"a": two(k)["a"].replace("users:\n", "users:\n- {name: a, user: {token: x}}\n")},
    ),
}


def lay_out(folder, listed, files):
    environ = {"HOME": str(folder), "PATH": os.defpath}
    environ["KUBECONFIG"] = ":".join(name and str(folder / name) for name in listed.split(":"))
    for name, text in {"d/plugin": PLUGIN, **files}.items():
        if name.isupper():
            environ[name] = text
        else:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(text.encode())
    (folder / "d/plugin").chmod(0o700)
    return environ


def by_kubectl(lab, environ, *flags):
    command = [shutil.which("kubectl", path=lab.env["PATH"]), *flags, "create", "--raw", REVIEWS, "-f", "-"]
    done = subprocess.run(
        command, input=json.dumps(REVIEW), env=environ, capture_output=True, text=True, timeout=60, check=False
    )
    return {"username": REFUSED} if done.returncode else json.loads(done.stdout)["status"]["userInfo"]


def by_us(environ, **options):
    try:
        return connect(options, environ, pytest.fail).create(REVIEWS, REVIEW)["status"]["userInfo"]
    except EvictionError as error:
        return {"username": error.code if error.code == "no_cluster_access" else REFUSED}


@pytest.mark.parametrize("case", CASES)
def test_both_reach_the_same_cluster_as_the_same_user(lab, known, tmp_path, case):
    expected, listed, files = CASES[case]
    environ = lay_out(tmp_path, listed, files(known))
    theirs = by_kubectl(lab, environ)
    assert theirs["username"].endswith(expected)
    assert by_us(environ) == theirs


def test_options_and_variables_act_as_kubectls_flags(lab, known, tmp_path):
    environ = lay_out(tmp_path, "b:c", {**two(known), "c": single(known.lab, {**known.admin, **EVERYTHING})})
    theirs = by_kubectl(lab, environ, "--context=it", "--as=eve", "--as-group=g", "--as-group=h")
    assert (theirs["username"], theirs["groups"][:2]) == ("eve", ["g", "h"])
    assert by_us(environ, context="it", impersonate_user="eve", impersonate_groups=["g", "h"]) == theirs
    variables = {"K8S_AUTH_IMPERSONATE_USER": "eve", "K8S_AUTH_IMPERSONATE_GROUPS": "g,h"}
    assert by_us({**environ, **variables}, kubeconfig=str(tmp_path / "c")) == theirs


def test_both_go_through_the_kubeconfigs_proxy(lab, known, tmp_path):
    with tunnel_to(known.lab["server"]) as proxy:
        cluster = {**known.lab, "proxy-url": f"http://me:p%40ss@{proxy.address}"}
        environ = lay_out(tmp_path, "a", {"a": single(cluster, {**known.admin, **EVERYTHING})})
        assert by_us(environ) == by_kubectl(lab, environ) != {"username": REFUSED}
        assert proxy.logins == ["Basic bWU6cEBzcw=="] * 2


def test_a_tasks_environment_chooses_the_kubeconfig_and_reaches_its_plugin(known, play, tmp_path):
    environ = lay_out(tmp_path, "d/a:b", {**two(known), "d/a": single(known.lab, plugin())})
    task = {
        "headroom.eviction.koordlet_info": {},
        "environment": {"KUBECONFIG": environ["KUBECONFIG"], "STATUS": token(known.bob)},
    }
    run = play.playbook([{"hosts": "localhost", "gather_facts": False, "tasks": [task]}])
    (result,) = run.results
    assert (result["code"], result["cluster"]["server"]) == ("forbidden", known.lab["server"])
    assert ':bob" cannot get' in result["msg"]
