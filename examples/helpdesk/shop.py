"""Facts about the shop."""

from datetime import datetime
from zoneinfo import ZoneInfo

NAME = "Spoke & Sprocket"
ZONE = ZoneInfo("Europe/Amsterdam")


def local_time() -> str:
    return datetime.now(ZONE).strftime("%A %d %B, %H:%M")
