"""Blocks as HTML, and tables as Markdown and LaTeX. Whatever a cell holds stays text."""

import html
import re
from collections.abc import Iterable, Sequence

from kappascale.present.blocks import Block, Table, Text
from kappascale.present.formats import visible

# An underscore inside a word, as in rater_a, marks nothing up.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]<>|~$&]|(?<![^\W_])_|_(?![^\W_])")
_LATEX_SPECIAL = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    # After a row's closing \\, a bare [ or * would be read as its argument.
    | {sign: f"{{{sign}}}" for sign in "[]*`"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def as_html(blocks: Iterable[Block]) -> str:
    """A fragment of HTML. A paragraph's class is its role, and the answer's row is `highlight`."""
    return "\n".join(_html_table(b) if isinstance(b, Table) else _html_text(b) for b in blocks)


def as_markdown(table: Table) -> str:
    """A pipe table, as GitHub and Pandoc read it."""
    header, *rows = (
        [_MARKDOWN_SPECIAL.sub(r"\\\g<0>", visible(cell)) for cell in row]
        for row in (table.header, *table.rows)
    )
    alignment = [":--" if column < table.n_labels else "--:" for column in range(len(header))]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, alignment, *rows))


def as_latex(table: Table) -> str:
    """A `tabular` that needs no package."""
    header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in (table.header, *table.rows))
    alignment = "".join("l" if c < table.n_labels else "r" for c in range(len(table.header)))
    body = [r"\hline", header, r"\hline", *rows, r"\hline"]
    return "\n".join([rf"\begin{{tabular}}{{{alignment}}}", *body, r"\end{tabular}"])


def _latex(cell: str) -> str:
    escaped = visible(cell).translate(_LATEX_SPECIAL)
    return re.sub(r"(?<!\S)-(?=\d)", "$-$", escaped).replace("--", "-{}-")


def _html(text: str) -> str:
    # Notebooks run MathJax over their output; it cannot pair signs in separate elements.
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(visible(text)))


def _html_text(block: Text) -> str:
    text = _html(block.text)
    if block.role == "heading":
        return f"<h3>{text}</h3>"
    if block.role == "lead":
        text = f"<strong>{text}</strong>"
    return f'<p class="{block.role}">{text}</p>'


def _html_table(table: Table) -> str:
    def cells(row: Sequence[str], tag: str) -> str:
        kinds = ['class="label" style="text-align:left"'] * table.n_labels
        kinds += ['class="number" style="text-align:right"'] * len(row)
        pairs = zip(kinds, row, strict=False)
        return "".join(f"<{tag} {kind}>{_html(cell)}</{tag}>" for kind, cell in pairs)

    marked = '<tr class="highlight" style="font-weight:bold">'
    rows = [
        f"{marked if index == table.highlight else '<tr>'}{cells(row, 'td')}</tr>"
        for index, row in enumerate(table.rows)
    ]
    head = f"<thead><tr>{cells(table.header, 'th')}</tr></thead>"
    return "\n".join(
        ['<div class="table"><table>', head, "<tbody>", *rows, "</tbody></table></div>"]
    )
