"""The collection as users get it."""

import shutil
import subprocess

from support.lab import ROOT


def repository_in(folder):
    """A git repository of the checkout as it is now, uncommitted edits included."""
    listed = subprocess.check_output(["git", "ls-files", "-zco", "--exclude-standard"], cwd=ROOT, text=True)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init", "-qb", "main"], ["add", "."], ["commit", "--no-gpg-sign", "-qm", "Test"]):
        subprocess.run([*git, *arguments], check=True)
    return folder


def tarball_of(repository, folder):
    command = ["ansible-galaxy", "collection", "build", "--output-path", folder, repository]
    subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    (tarball,) = folder.glob("*.tar.gz")
    return tarball
