"""The server's only source of time, so that a test can move it."""

import time
from datetime import UTC, datetime

DAY_SECONDS = 24 * 3600


def now() -> float:
    """For waits. It never jumps, and means nothing to another process."""
    return time.monotonic()


def timestamp() -> float:
    return time.time()


def utc_day(days_ago: int = 0) -> str:
    return datetime.fromtimestamp(timestamp() - days_ago * DAY_SECONDS, UTC).date().isoformat()
