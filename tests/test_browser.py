"""The fixture must see the faults that the pages' tests rule out."""

from browser import HOSTILE, NARROW, WIDE


def test_a_bad_page_is_found_out(browse, tmp_path):
    page = tmp_path / "bad.html"
    page.write_text(f"<!doctype html><div style='width: 600px'>{HOSTILE}</div>")
    wide, narrow = browse(page, WIDE), browse(page, NARROW)
    assert wide.requests == [(tmp_path / "stray.png").as_uri()]
    assert wide.page.title() == "ran" and HOSTILE not in wide.text
    assert narrow.scrolls_sideways and not wide.scrolls_sideways
