"""Write notebooks/references.md, which a citation opens in JupyterLab, from references.bib."""

import shutil
import subprocess

from bs4 import BeautifulSoup

from book.layout import NOTEBOOKS

READABLE = NOTEBOOKS / "references.md"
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


if __name__ == "__main__":
    READABLE.write_text(as_markdown(), "utf-8")
