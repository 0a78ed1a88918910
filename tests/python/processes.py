"""The layer can be enabled once in a process, so some tests need a new one."""

import os
import subprocess
import sys
import textwrap


def run_python(*arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("REPRISE_", "OPENCL_"))}
    return subprocess.run(
        [sys.executable, *arguments], env=environment | variables, capture_output=True, text=True, timeout=300
    )


def run_script(script: str, **variables: str) -> subprocess.CompletedProcess[str]:
    return run_python("-c", textwrap.dedent(script), **variables)
