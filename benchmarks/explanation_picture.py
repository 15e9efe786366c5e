"""Make docs/explanation.png: the page of one explanation, as Chromium shows it.

    python benchmarks/explanation_picture.py docs/examples/questions.csv docs/explanation.png

The model is the default one, trained on the manual's made-up questions.
"""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from treekernels import TextClassifier
from treekernels.data.rows import Data
from treekernels.data.table import Layout

TEXT = "Where does the singer spend the winter?"


def trained(questions: Path) -> TextClassifier:
    rows = Data.read(questions, Layout()).rows()
    texts, labels = [row.texts[0] for row in rows], [row.gold for row in rows]
    return TextClassifier("auto").fit(texts, labels)


def photograph(html: str, picture: Path) -> None:
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 620, "height": 900}, device_scale_factor=1.5)
        page.set_content(html)
        page.add_style_tag(content="details { display: none }")  # they cannot open in a picture
        page.locator("main").screenshot(path=picture)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("questions", type=Path)
    parser.add_argument("picture", type=Path)
    given = parser.parse_args()
    photograph(trained(given.questions).explain(TEXT).to_html(), given.picture)


if __name__ == "__main__":
    main()
