"""The readable references that a citation opens in JupyterLab.

Run as a script, this writes notebooks/references.md from references.bib.
"""

import copy
import re
import shutil
import subprocess

from bs4 import BeautifulSoup
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from book.layout import NOTEBOOKS
from book.pages import CITATION

READABLE = NOTEBOOKS / "references.md"
ENTRY = re.compile(r'<p id="(\w+)">(.+)</p>')
HEADER = "<!-- Edit references.bib, then run `make references`. -->\n\n# References"


def as_markdown() -> str:
    """Every entry, in the style of the book's pages, with its key as its anchor."""
    quarto = shutil.which("quarto") or "quarto"
    pandoc = subprocess.run(
        [quarto, "pandoc", "references.bib", "--citeproc", "--wrap=none", "--metadata=lang:en-GB"],
        cwd=NOTEBOOKS,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    )
    paragraphs = [HEADER]
    for entry in BeautifulSoup(pandoc.stdout, "html.parser").select(".csl-entry"):
        for span in entry.select("span"):
            span.unwrap()
        key = str(entry["id"]).removeprefix("ref-")
        paragraphs.append(f'<p id="{key}">{entry.decode_contents().strip()}</p>')
    return "\n\n".join(paragraphs) + "\n"


def with_own_references(notebook: NotebookNode) -> NotebookNode:
    """A copy that ends with the entries it cites, for a notebook that travels alone."""
    result, cited = copy.deepcopy(notebook), set()
    for cell in result.cells:
        cited |= {key for _text, key in CITATION.findall(cell.source)}
        cell.source = CITATION.sub(r"[\1](#\2)", cell.source)
    listed = ENTRY.findall(READABLE.read_text("utf-8"))
    # Within a notebook, JupyterLab follows links only to headings.
    entries = [new_markdown_cell(f"#### {key}\n\n{entry}", id=key) for key, entry in listed]
    if entries := [cell for cell in entries if cell.id in cited]:
        result.cells += [new_markdown_cell("## References", id="references"), *entries]
    return result


if __name__ == "__main__":
    READABLE.write_text(as_markdown(), "utf-8")
