import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def commands(page):
    """The lines that a page of the manual has its reader type."""
    blocks = re.findall(r"```sh\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)
    return "".join(blocks).splitlines()
