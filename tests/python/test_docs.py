"""Runs the Python pages. A block whose first line is a comment with a file's name is that file."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from e2e.support import BINARY, ROOT

RUNNERS = {"python": [sys.executable, "-c"], "sh": ["bash", "-euc"]}
PAGES = ["tutorial.md", "python.md", "write-an-agent.md", "write-a-game.md", "sweeps.md"]
DEFAULT_ADDRESS = "127.0.0.1:50051"


def find_free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


@pytest.mark.parametrize("page", PAGES)
def test_a_page_works(page, monkeypatch):
    directories = [Path(sys.executable).parent, BINARY.parent]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, directories)), prepend=os.pathsep)
    # Another server on this machine may be using the default port.
    text = (ROOT / "docs" / page).read_text().replace(DEFAULT_ADDRESS, find_free_address())
    blocks = re.findall(r"^```(python|sh|yaml)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert blocks
    for language, code in blocks:
        if file := re.match(r"# (\w+\.\w+)\n", code):
            Path(file[1]).write_text(code)
        else:
            subprocess.run([*RUNNERS[language], code], check=True)


def read_prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def list_anchors(page):
    """The anchors that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.*)", read_prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_between_pages_has_a_target():
    broken = []
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read_prose(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in list_anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken
