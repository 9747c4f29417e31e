"""Finds the items of a Definition of Done in Markdown as people write it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ...errors import ContractError

MAX_ITEM_CHARS = 4000
MAX_ITEMS = 256

_TITLE = re.compile(
    r"[\W\d_]{0,12}(?:definition[ -]of[ -]done|acceptance criteria|done criteria|dod|done when)"
    r"(?: ?\([^)]{0,40}\))?(?:[^\w:]{0,12}|[*_ ]{0,3}:[*_]{0,2}(?P<rest>.*))",
    re.I,
)
_HEADING = re.compile(r" {0,3}(#{1,6})(?: |(?=[A-Za-z]))")
_BULLET = re.compile(
    r"( *)(?:[-*+\u2013\u2014] |[\u2022\u25e6\u2610\u2611\u2705]|-(?=[`\[A-Za-z])|\(?\d{1,3}[.)] )"
    r" *(?:\[[ xX]?\] *)?(.*)"
)
_FENCE = re.compile(r"( *)(`{3,}|~{3,})([^`]*)")
_RULE = re.compile(r" {0,3}([-=*_])(?: ?\1){2,}")
_TABLE_RULE = re.compile(r"\|?(?: ?:?-+:? ?\|){1,50}(?: ?:?-+:? ?)?")
_LABEL = 7  # Ranks a bold or plain "Title:" line below every real heading.
_SHELLS = ("", "sh", "bash", "shell", "console", "zsh")


@dataclass
class Item:
    """A sentence, or with `language` a block of typed criteria."""

    line: int
    text: str
    language: str | None = None


@dataclass
class _Block:
    line: int
    kind: str  # heading, bullet, prose or code
    text: str
    depth: int = 0  # A heading's level, or the indentation of anything else.
    info: str = ""
    after_gap: bool = False


def find_items(text: str, *, whole: bool = False) -> list[Item] | None:
    """The items of every Definition of Done section, or None if there is no such section."""
    chosen: list[_Block] = []
    found = whole
    level: int | None = 0 if whole else None
    previous = "heading"
    for block in _blocks(text):
        title = _TITLE.fullmatch(block.text) if block.kind != "code" else None
        if title and not whole:
            rank = block.depth if block.kind == "heading" else _LABEL
            found, level, previous = True, min(rank, level or rank), "heading"
            if rest := (title["rest"] or "").strip():
                chosen.append(_Block(block.line, "prose", rest))
                previous = "prose"
            continue
        if level is not None and _ends_section(block, level, previous):
            level = None
        if level is not None or (block.kind == "code" and "nerve" in block.info.split()):
            found = True
            chosen.append(block)
        previous = block.kind
    if len(chosen) > MAX_ITEMS:
        raise ContractError(f"The Definition of Done has over {MAX_ITEMS} items. Split the card.")
    return list(_items(chosen)) if found else None


def _ends_section(block: _Block, level: int, previous: str) -> bool:
    if block.kind == "heading":
        return block.depth <= level
    # Under a mere label the section is one list: it ends where the margin's prose resumes.
    resumes = block.kind == "prose" and block.depth == 0 and previous != "heading"
    return level == _LABEL and resumes and (block.after_gap or _introduces(block))


def _introduces(block: _Block) -> bool:
    text = block.text
    bold_label = block.kind == "prose" and re.fullmatch(r"\*\*[\w ]{1,30}\*\*", text)
    return text.rstrip("*_").endswith(":") or bool(bold_label and len(text.split()) <= 2)


def _lines(text: str) -> list[str]:
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    if "\n" not in text.strip() and re.search(r"\\n *[-*\d]", text):
        text = text.replace("\\n", "\n")  # From a shell that left the escapes as typed.
    return text.split("\n")


def _blocks(text: str) -> list[_Block]:
    blocks: list[_Block] = []
    lines = enumerate(_lines(text), start=1)
    gap = True
    for number, raw in lines:
        line = re.sub(r"^(?: {0,3}> ?)+", "", raw.expandtabs(4)).rstrip()
        indent = len(line) - len(line.lstrip())
        last = blocks[-1] if blocks and not gap else None
        if fence := _FENCE.fullmatch(line):
            code = _fenced(lines, fence[2], indent)
            blocks.append(_Block(number, "code", code, indent, fence[3].strip().lower()))
        elif line.lstrip().startswith("<!--"):
            while "-->" not in line:
                line = next(lines, (0, "-->"))[1]
        elif _RULE.fullmatch(line):
            if last and last.kind == "prose" and line.strip()[0] in "=-":
                last.kind, last.depth = "heading", 1 if "=" in line else 2
        elif heading := _HEADING.match(line):
            title = line[heading.end() :].strip("# ")
            blocks.append(_Block(number, "heading", title, len(heading[1])))
        elif bullet := _BULLET.fullmatch(line):
            blocks.append(_Block(number, "bullet", bullet[2], indent))
        elif line and last and _continues(last, line, indent):
            last.text += " " + line.strip()
        elif line:
            blocks.append(_Block(number, "prose", line.strip(), indent, after_gap=gap))
        gap = not line
    return blocks


def _continues(last: _Block, line: str, indent: int) -> bool:
    if last.kind not in ("bullet", "prose") or len(last.text) > MAX_ITEM_CHARS:
        return False
    if _TITLE.fullmatch(line.strip()) or _TITLE.fullmatch(last.text):
        return False
    return indent > last.depth or (last.kind == "bullet" and line.lstrip()[0].islower())


def _fenced(lines: Iterator[tuple[int, str]], marker: str, indent: int) -> str:
    body = []
    for _, line in lines:
        if line.strip().startswith(marker) and not line.strip().strip(marker[0]):
            break
        body.append(line[indent:] if not line[:indent].strip() else line)
    return "\n".join(body)


def _items(blocks: list[_Block]) -> Iterator[Item]:
    leads: list[_Block] = []  # Items such as "These files exist:" that their sub-items complete.
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if block.kind == "heading" or not block.text.strip():
            continue
        if block.kind == "code" and _is_typed(block):
            yield Item(block.line, block.text, "json" if "json" in block.info else "toml")
            continue
        if _TABLE_RULE.fullmatch(block.text):
            raise ContractError(f"Line {block.line}: write the criteria as a list, not a table.")
        while leads and block.depth <= leads[-1].depth and block.kind != "code":
            leads.pop()
        if following and block.kind != "code" and _introduces(block):
            typed = following.kind == "code" and _is_typed(following)
            if not typed and (following.kind == "code" or following.depth > block.depth):
                if not _is_preamble(block):
                    leads.append(block)
                continue
            if typed or (block.kind == "prose" and following.kind == "bullet"):
                continue
        text = " ".join([*(lead.text for lead in leads), _sentence(block)])
        if len(text) > MAX_ITEM_CHARS:
            raise ContractError(f"Line {block.line}: over {MAX_ITEM_CHARS:,} characters. Split it.")
        yield Item(block.line, text)


def _is_preamble(block: _Block) -> bool:
    return block.kind == "prose" and bool(re.search(r"following|when|all of", block.text, re.I))


def _is_typed(block: _Block) -> bool:
    words = block.info.split()
    declares = re.search(r'\[\[?criteri|"criteria"|"kind"', block.text)
    return "nerve" in words or bool(declares and words[:1] in (["toml"], ["json"]))


def _sentence(block: _Block) -> str:
    if block.kind != "code":
        return block.text
    if block.info not in _SHELLS:
        return f"({block.info}) {block.text}"
    lines = [line.strip() for line in block.text.replace("\\\n", " ").split("\n")]
    prompted = [line[2:] for line in lines if line.startswith("$ ")]
    return ", ".join(f"`{line}`" for line in prompted or lines if line and line[0] != "#")
