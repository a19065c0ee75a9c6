"""Python loads this at start-up.

It waits to be interrupted at the audit event STALL_EVENT on STALL_NAME.
"""

import os
import sys
import time
from pathlib import Path


def on_audit(event, arguments):
    if (
        event == os.environ["STALL_EVENT"]
        and os.environ["STALL_NAME"] in Path(str(arguments[0])).name
    ):
        Path(os.environ["STALL_MARKER"]).touch()
        time.sleep(600)


if "STALL_EVENT" in os.environ:
    sys.addaudithook(on_audit)
