"""Joins the example's tests, since its lab exists only while they run."""

import json


def test_the_nodes_have_python_and_a_built_image_had_none(lab):
    assert lab.shell(lab.workers[0], "python3 -V").startswith("Python 3.")
    if lab.env["LAB_IMAGE_SOURCE"] == "packages":
        base = json.loads((lab.dir / "lab.json").read_text())["image"]
        look = "cat /etc/debian_version; command -v python3 dbus-daemon || echo neither"
        release, found = lab.run(
            lab.engine, "run", "--rm", "--network=none", "--entrypoint=bash", base, "-c", look
        ).split()
        assert (release.partition(".")[0], found) == ("13", "neither")
        assert lab.shell(lab.workers[0], "cat /etc/debian_version; ls -d /run/dbus || :").split() == [release]
