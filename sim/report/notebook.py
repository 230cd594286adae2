"""A page as HTML for a notebook's cell."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sim.base.messages import PYTHON
from sim.report import html
from sim.report.page import Block, Brief, Chart, Detail, Folded, Heading, Page, Text

_FOOTNOTE = Text("figures() has the charts, to_frame() a table, and save() the report.", "note")
# The last two keep MathJax 2 and 3 from reading what lies between two $ as maths.
_CLASSES = "goodput-sim tex2jax_ignore mathjax_ignore"
# Real headings would enter the notebook's table of contents.
_HEADINGS = {
    "<h1>": '<p class="title">',
    "</h1>": "</p>",
    "<h2>": '<p class="heading">',
    "</h2>": "</p>",
}


def cell(page: Page) -> str:
    """The report's opening, with the rest folded under it. Charts are slow, and are left out."""
    blocks = _without_empty_sections(list(_without_charts(page.blocks)))
    if page.summary:
        blocks = [Folded("The rest of the report", blocks)]
    content = html.fragment(replace(page, blocks=[*blocks, _FOOTNOTE]), PYTHON)
    for tag, replacement in _HEADINGS.items():
        content = content.replace(tag, replacement)
    style = html.stylesheet("cell.css")
    return f'<div class="{_CLASSES}"><style>{style}</style>{content}</div>'


def _without_charts(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Detail):
            yield from _without_charts(block.blocks)
        elif isinstance(block, Folded):
            if inner := list(_without_charts(block.blocks)):
                yield Folded(block.title, inner)
        elif not isinstance(block, Chart | Brief):
            yield block


def _without_empty_sections(blocks: list[Block]) -> list[Block]:
    followers = [*blocks[1:], Heading("The end")]
    return [
        block
        for block, follower in zip(blocks, followers, strict=False)
        if not (isinstance(block, Heading) and isinstance(follower, Heading))
    ]
