"""Run the `oddrow` command as a user would."""

import subprocess
import sys

COMMAND = [sys.executable, "-m", "oddrow"]


def oddrow_command(*arguments, **options):
    options = {"capture_output": True, "encoding": "utf-8", "timeout": 300} | options
    return subprocess.run([*COMMAND, *map(str, arguments)], check=False, **options)
