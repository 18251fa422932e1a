"""The API's timestamps."""

from __future__ import annotations

from datetime import datetime, timezone


def epoch_seconds(timestamp: str) -> float:
    """Turn ``2030-01-31T12:00:00Z`` into seconds since 1970. Python reads the Z by itself only from 3.11."""
    return datetime.fromisoformat(timestamp.replace("Z", "+00:00")).timestamp()


def stamp(seconds: float) -> str:
    """Write seconds since 1970 as the API does, rounded down."""
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
