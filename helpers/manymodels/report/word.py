"""A report as a Word file, laid out as the APA's publication manual asks."""

import io
from collections.abc import Mapping
from typing import Any

import docx
import numpy as np
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Cm, Pt

from manymodels.report.blocks import CONTROL, Block, styled

# A manuscript has its text first, and its answer is in the results.
ORDER = ["Method", "Results", "References", "The evidence", "Checks", "What was read"]
WIDTH, TALLEST_FIGURE = Cm(16), Cm(20)
LETTERS_A_LINE = 85
# Each style's size in points, and its space before and after.
STYLES = {
    "Normal": (12, 0, 8),
    "Title": (16, 0, 12),
    "Heading 1": (12, 18, 8),
    "Heading 2": (12, 12, 6),
    "Caption": (12, 0, 6),
    "Cell": (10, 2, 2),
    "Note": (10, 6, 6),
}
RULE = 'w:val="single" w:sz="6" w:color="000000"'


def to_word(title: str, sections: Mapping[str, list[Block]]) -> bytes:
    """The contents of report.docx."""
    document = docx.Document()
    _set_up(document, CONTROL.sub("", title))
    _write(document.add_paragraph(style="Title"), title)
    for block in sections["The answer"]:
        if block.kind == "alert":
            _write(document.add_paragraph(), block.text, bold=True)
    for name in [name for name in ORDER if sections[name]]:
        heading = document.add_heading(name)
        heading.alignment = WD_ALIGN_PARAGRAPH.CENTER
        heading.paragraph_format.page_break_before = name == "The evidence"
        for block in sections[name]:
            _add(document, block)
    document.save(file := io.BytesIO())
    return file.getvalue()


def _set_up(document: Any, title: str) -> None:
    properties, page = document.core_properties, document.sections[0]
    properties.title, properties.author, properties.comments = title[:255], "", ""
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2.5)
    for name, (size, before, after) in STYLES.items():
        # The built-in ones have colours, rules and the theme's fonts.
        if name in document.styles:
            document.styles[name].element[1:] = []
        else:
            document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style = document.styles[name]
        style.font.name, style.font.size = "Times New Roman", Pt(size)
        style.font.bold = name.startswith(("Title", "Heading"))
        style.paragraph_format.space_before, style.paragraph_format.space_after = (
            Pt(before),
            Pt(after),
        )
        style.paragraph_format.keep_with_next = name.startswith(("Heading", "Caption"))


def _add(document: Any, block: Block) -> None:
    if not block.label:
        paragraph = document.add_paragraph(style="Heading 2" if block.kind == "heading" else None)
        _write(paragraph, block.text, block.kind == "reference")
        if block.kind == "reference":
            layout = paragraph.paragraph_format
            layout.left_indent, layout.first_line_indent = Cm(1.27), Cm(-1.27)
        return
    label = _write(document.add_paragraph(style="Caption"), block.label, bold=True)
    label.paragraph_format.space_before = Pt(20)
    _write(document.add_paragraph(style="Caption"), block.text, italic=True)
    if block.kind == "table":
        _add_table(document, block)
    else:
        _add_figure(document, block)
    if block.note:
        note = _write(document.add_paragraph(style="Note"), "Note. ", italic=True)
        _write(note, block.note)


def _add_table(document: Any, block: Block) -> None:
    table = document.add_table(0, len(block.rows[0]))
    table.autofit = False
    # Each column has room for its longest word, and shares the rest by the length of its cells.
    columns = list(zip(*block.rows, strict=True))
    words = np.array([min(max(map(len, " ".join(x).split())), 18) + 2 for x in columns])
    extra = np.array([min(max(map(len, x[1:]), default=0), 40) + 3 for x in columns]) - words
    extra = extra.clip(0.5)
    letters = words + extra / extra.sum() * max(LETTERS_A_LINE - words.sum(), 0)
    for column, share in zip(table.columns, letters / letters.sum(), strict=True):
        column.width = int(WIDTH * share)
    for at, texts in enumerate(block.rows):
        row, is_last = table.add_row(), at == len(block.rows) - 1
        settings = row._tr.get_or_add_trPr()
        settings.append(_element("cantSplit"))
        rules = f"<w:bottom {RULE}/>" if is_last else ""
        if at == 0:
            settings.append(_element("tblHeader"))
            rules = f"<w:top {RULE}/><w:bottom {RULE}/>"
        for column, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
            cell._tc.get_or_add_tcPr().append(_element("tcBorders", rules))
            paragraph = _write(cell.paragraphs[0], text)
            paragraph.style = "Cell"
            paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER if column else None
            stays_whole = len(block.rows) <= 25 and (bool(block.note) or not is_last)
            paragraph.paragraph_format.keep_with_next = stays_whole


def _add_figure(document: Any, block: Block) -> None:
    picture = document.add_picture(io.BytesIO(block.images["png"]))
    shrink = min(1, WIDTH / picture.width, TALLEST_FIGURE / picture.height)
    picture.width, picture.height = int(picture.width * shrink), int(picture.height * shrink)
    picture._inline.docPr.set("descr", CONTROL.sub("", block.text))
    document.paragraphs[-1].paragraph_format.keep_with_next = bool(block.note)


def _write(paragraph: Any, text: str, is_reference: bool = False, **font: bool) -> Any:
    for piece, style in styled(text, is_reference):
        run = paragraph.add_run(piece)
        run.bold, run.italic = font.get("bold"), font.get("italic") or style == "i" or None
        run.font.subscript = style == "sub" or None
    return paragraph


def _element(name: str, content: str = "") -> Any:
    return parse_xml(f"<w:{name} {nsdecls('w')}>{content}</w:{name}>")
