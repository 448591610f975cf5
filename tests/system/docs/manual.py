"""The code in the README and the manual: blocks, and the commands in tables."""

import re
import textwrap
from dataclasses import dataclass

from support.build import SOURCE

PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("doc/**/*.md"))]
# The code in a table's column counts as commands if the column has one of these headings.
COMMAND_COLUMNS = {"Command", "Record with", "Report with"}
# A diagram, which is the only indented block that holds no commands.
DIAGRAM = "in the host (src/):"
PARTS = re.compile(
    r"^ *```(?P<language>\w*)\n(?P<fenced>(?s:.*?))^ *```$"
    r"|(?<=\n\n)(?P<indented>(?:    .*\n)+)"
    r"|(?P<table>(?:^\|.*\n)+)",
    re.M,
)


@dataclass
class Block:
    language: str
    text: str


def name_of(page):
    return str(page.relative_to(SOURCE))


def commands_in_table(table):
    headings, _, *rows = (re.split(r"(?<!\\)\|", row) for row in table.splitlines())
    for row in rows:
        for heading, cell in zip(headings, row):
            if heading.strip() in COMMAND_COLUMNS:
                yield from re.findall(r"`(.*?)`", cell.replace("\\|", "|"))


def blocks_of(page):
    for part in PARTS.finditer(page.read_text()):
        if part["table"]:
            yield from (Block("sh", command) for command in commands_in_table(part["table"]))
        elif part["indented"]:
            language = "text" if DIAGRAM in part["indented"] else "sh"
            yield Block(language, textwrap.dedent(part["indented"]))
        else:
            yield Block(part["language"], textwrap.dedent(part["fenced"]))


def commands_in(block):
    """Without their comments. A `console` block has output too, and `$ ` before each command."""
    text = re.sub(r"\\\n *", "", block.text)
    if block.language == "console":
        lines = re.findall(r"^\$ (.*)", text, re.M)
    else:
        lines = text.splitlines() if block.language == "sh" else []
    return [command for line in lines if (command := re.sub(r"(^| +)# .*", "", line))]


def commands_of(page):
    return [command for block in blocks_of(page) for command in commands_in(block)]
