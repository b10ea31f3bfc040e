"""Tables as LaTeX that needs only booktabs, with every name escaped."""

import itertools
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from rlexp.reports.tables.table import Cell, Row, Table

_MAX_PAGE_LINES = 48  # of one tabular, which cannot break across pages
_HEADING_WIDTH = 13
_PAGE_WIDTH_PT = 469  # of a two-column article
_LETTER_PT, _SMALL_LETTER_PT, _GAP_PT = 5.0, 3.6, 12  # rough widths at 10 pt
_GREEK = ("alpha", "beta", "gamma", "delta", "varepsilon", "lambda", "mu", "sigma", "tau")
_SYMBOLS = {
    **{sign: f"\\{sign}" for sign in "%&#$_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "`": r"\textasciigrave{}",
    "[": "{[}",  # after \\ or \midrule, it would open an option
    "*": "{*}",
    "±": r"$\pm$",
    "†": r"$\dagger$",
    "‡": r"$\ddagger$",
    "×": r"$\times$",
    "−": "$-$",
    "–": "--",
    "°": r"$^\circ$",
    "ß": r"\ss{}",
    **{letter: f"\\{name}{{}}" for letter, name in zip("øØłŁ", "oOlL", strict=True)},
    **{letter: f"$\\{name}$" for letter, name in zip("αβγδελμστ", _GREEK, strict=True)},
}
_ACCENTS = {
    unicodedata.normalize("NFD", example)[1]: command
    for example, command in zip("àáâãāăżäåőčç", "`'^~=u.\"rHvc", strict=True)
}

_REQUIREMENTS = r"% Needs \usepackage{booktabs}. With graphicx too, a wide table shrinks to fit."
_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[margin=15mm]{geometry}
\usepackage{booktabs,graphicx}
\setlength{\parindent}{0pt}
\begin{document}
\small"""
_SHRINK_TO_FIT = r"""\noindent\ifdim\wd0>\linewidth\ifdefined\resizebox
\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0}
"""
_STACK_TO_FIT = r"""\small\def\score#1#2{#1\,#2}\sbox0{\body}%
\ifdim\wd0>\linewidth % too wide, so each interval goes below its value
\footnotesize\setlength{\tabcolsep}{3pt}\def\arraystretch{1.15}%
\def\score#1#2{\begin{tabular}[t]{@{}c@{}}#1\\[-3pt]#2\end{tabular}}\sbox0{\body}\fi
"""


def escape(text: str) -> str:
    plain = "".join(map(_escape_character, unicodedata.normalize("NFC", text)))
    return re.sub(r"(?<=-)(?=-)", "{}", plain) if "--" in text else plain


def fragment(tables: Sequence[Table]) -> str:
    """To `\\input` into a paper, within a `table` or not."""
    parts = [
        f"{{\\small\\noindent {escape(table.title)}\\par\\nobreak\\smallskip}}\n"
        + "\\par\\bigskip\n".join(_tabulars(table))
        + _notes(table)
        for table in tables
    ]
    return f"{_REQUIREMENTS}\n" + "\\bigskip\n".join(parts)


def document(tables: Sequence[Table]) -> str:
    """Every table, ready for pdflatex."""
    lines = [_PREAMBLE]
    for table in tables:
        lines.append(f"\\subsection*{{{escape(table.title)}}}")
        lines += [f"{tabular}\\par\\smallskip" for tabular in _tabulars(table)]
        lines.append(_notes(table))
    return "\n".join([*lines, "\\mbox{}\\end{document}\n"])


def _tabulars(table: Table) -> Iterator[str]:
    return (tabular for part in _narrow_parts(table) for tabular in _tabulars_of_part(part))


def _narrow_parts(table: Table) -> list[Table]:
    """A table that is wider than a page continues below, with its names and the next columns."""

    def width_pt(heading: str, texts: Iterable[float]) -> float:
        longest = max(map(len, _heading_lines(heading)), default=0)
        return _GAP_PT + max([_LETTER_PT * longest, *texts])

    def cell_pt(row: Row, cell: Cell) -> float:
        value, remark = _LETTER_PT * len(cell.text), _SMALL_LETTER_PT * len(row.remark(cell))
        return max(value, remark) if table.fits_a_column else value + remark

    names = (
        sum(
            width_pt(heading, (_LETTER_PT * len(row.names[k]) for row in table.rows))
            for k, heading in enumerate(table.name_headings)
        )
        + width_pt("Seeds", ()) * table.has_seeds
    )
    widths = [
        width_pt(heading, (cell_pt(row, row.cells[k]) for row in table.rows))
        for k, heading in enumerate(table.headings)
    ]
    room = max(_PAGE_WIDTH_PT - names, _PAGE_WIDTH_PT / 2)
    return table.split(widths, room)


def _tabulars_of_part(table: Table) -> Iterator[str]:
    names = len(table.name_headings)
    # Each value has two columns, so that the ± signs line up.
    span, format_ = (1, "c") if table.fits_a_column else (2, r"r@{\,}l")
    columns = "l" * names + "r" * table.has_seeds + format_ * len(table.headings)
    header = [*map(_heading, table.header[: names + table.has_seeds])]
    header += [rf"\multicolumn{{{span}}}{{c}}{{{_heading(text)}}}" for text in table.headings]
    width = names + table.has_seeds + span * len(table.headings)
    for page in _pages(table.rows):
        lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", " & ".join(header) + r" \\"]
        subheading = None
        for row in page:
            if row.subheading != subheading:
                subheading = row.subheading
                title = rf"\multicolumn{{{width}}}{{l}}{{\textit{{{escape(subheading)}}}}} \\"
                lines += [r"\midrule", title] if subheading else [r"\midrule"]
            cells = [*map(escape, row.names), *[str(row.seeds)] * table.has_seeds]
            cells += [_cell(cell, row, table.fits_a_column) for cell in row.cells]
            lines.append(" & ".join(cells) + r" \\")
        tabular = "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])
        if table.fits_a_column:
            yield f"{{\\def\\body{{%\n{tabular}}}%\n{_STACK_TO_FIT}{_SHRINK_TO_FIT}"
        else:
            yield f"{{\\sbox0{{%\n{tabular}}}%\n{_SHRINK_TO_FIT}"


def _pages(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """Breaks before a subheading, if the rows under it fit on a page."""
    page: list[Row] = []
    for _, alike in itertools.groupby(rows, lambda row: row.subheading):
        part, lines = list(alike), len(page) + len({row.subheading for row in page})
        if page and lines + len(part) > _MAX_PAGE_LINES:
            yield page
            page = []
        page += part
        while len(page) > _MAX_PAGE_LINES:
            yield page[:_MAX_PAGE_LINES]
            page = page[_MAX_PAGE_LINES:]
    yield page


def _heading(text: str) -> str:
    lines = _heading_lines(text)
    stacked = r"\\".join(map(escape, lines))
    return rf"\begin{{tabular}}[b]{{@{{}}c@{{}}}}{stacked}\end{{tabular}}" if lines[1:] else stacked


def _heading_lines(text: str) -> list[str]:
    """A long one is stacked, so that its column stays as narrow as its numbers."""
    return textwrap.wrap(text, _HEADING_WIDTH, break_long_words=False, break_on_hyphens=False)


def _cell(cell: Cell, row: Row, is_stackable: bool) -> str:
    value = escape(cell.text.replace("-", "−"))
    value = rf"\textbf{{{value}}}" if cell.bold else value
    remark = escape(row.remark(cell)).replace(" ", r"\,")
    remark = remark and rf"{{\scriptsize {remark}}}"
    return rf"\score{{{value}}}{{{remark}}}" if is_stackable else f"{value} & {remark}"


def _notes(table: Table) -> str:
    text = " ".join(map(escape, table.footnotes))
    return f"\\par\\smallskip{{\\footnotesize\\raggedright\\noindent {text}\\par}}\n"


def _escape_character(character: str) -> str:
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    if character.isspace():
        return " "
    if character.isascii() and character.isprintable():
        return character
    decomposed = unicodedata.normalize("NFD", character)
    letter, marks = decomposed[0], decomposed[1:]
    if letter.isascii() and letter.isalpha() and marks in _ACCENTS:
        return f"\\{_ACCENTS[marks]}{{{letter}}}"
    return f"{{[}}U+{ord(character):04X}]"  # pdflatex has no glyph for it, and would stop
