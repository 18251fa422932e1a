"""Which release of an add-on runs, going by its image tag, and whether it has a feature."""

from __future__ import annotations

import re
from collections.abc import Mapping

from . import lenient
from .errors import EvictionError

Release = tuple[int, int, int]

# The descheduler's older tags start with a build date.
_RELEASE = re.compile(r"(?:v[0-9]{8}-)?v?([0-9]{1,4})\.([0-9]{1,4})(?:\.([0-9]{1,4}))?(?:[-+_].*)?")


def release_of(image: str | None, stated: object = None) -> Release | None:
    """The release that the user states, else the one in the tag. None for `latest` or a bare digest."""
    if lenient.is_blank(stated):
        tag = (image or "").partition("@")[0].rpartition("/")[2].partition(":")[2]
        match = _RELEASE.fullmatch(tag)
    else:
        match = _RELEASE.fullmatch(lenient.text(stated, "version"))
        if match is None:
            raise lenient.invalid("version", stated, "is not a release; write for example 1.8.0")
    return (int(match[1]), int(match[2]), int(match[3] or 0)) if match else None


def describe(release: Release | None) -> str | None:
    return ".".join(map(str, release)) if release else None


def has(release: Release | None, since: Release) -> bool:
    """An unknown release is taken for the newest."""
    return release is None or release >= since


def require(program: str, release: Release | None, needs: Mapping[str, Release], consequence: str) -> None:
    """Refuse what is newer than the release."""
    missing = [f"{name} (from {describe(since)})" for name, since in needs.items() if not has(release, since)]
    if missing:
        raise EvictionError(
            "unsupported_version",
            f"{program} {describe(release)} lacks {', '.join(missing)} and {consequence}. "
            "Upgrade it, or set `version` if the image's tag misleads.",
        )
