"""Bytes become the text that was saved, or the user is told of the doubt."""

import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from treekernels import InputError
from treekernels.utils.streams import HEAD, text_blocks

RUSSIAN = ["Когда придёт мой заказ", "Я хочу вернуть деньги", "Почему счёт такой большой"]
GERMAN = ["Die Gebühr ist zu hoch", "Ich möchte später zahlen", "Können Sie die Größe ändern"]
SAVED = [
    ("cp1252", ["It’s “fine” – for £5", "Half a crème brûlée, or ½"]),
    ("cp1252", GERMAN),
    ("mac-roman", GERMAN),
    ("cp1250", ["Proszę o zwrot pieniędzy", "Zamówienie nie doszło", "Hasło już nie działa"]),
    ("cp1251", RUSSIAN),
    *((encoding, RUSSIAN) for encoding in ["koi8-r", "cp866", "iso8859-5"]),
    ("iso8859-2", ["Proszę o zwrot pieniędzy", "Są błędy", "Hasło już nie działa, źle się dzieje"]),
    ("cp1257", ["Kur yra mano užsakymas", "Sąskaita neteisinga, ačiū", "Noriu grąžinti prekę"]),
    ("cp932", ["注文はいつ届きますか", "返金してください"]),
    ("gbk", ["我的订单什么时候到", "请把钱退给我"]),
]


def decoded(content):
    return "".join(text_blocks("a", io.BytesIO(content)))


@pytest.mark.parametrize(("encoding", "texts"), SAVED, ids=[each[0] for each in SAVED])
def test_a_code_page_is_detected_with_a_notice(cells, caplog, encoding, texts):
    assert cells("a.csv", "\n".join(["text", *texts]).encode(encoding)) == [[t] for t in texts]
    assert "a.csv: read as" in caplog.text and "--encoding" in caplog.text


def test_a_code_page_is_detected_after_much_ascii(cells, caplog):
    content = "text\n" + "Where is my parcel?\n" * 15_000 + "At the café\n"
    assert cells("a.csv", content.encode("cp1252"))[-1] == ["At the café"]
    assert "as in 'At the café'" in caplog.text


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(
    st.sampled_from(["", "%PDF-", "+AGE-", "\x1b$B", '<meta charset="koi8-r">', "# coding: gbk\n"]),
    st.text("a \x01\x85\xa0éÃ©’Я猫😀", max_size=6),
)
def test_short_utf8_is_never_misread(start, rest):
    assert decoded((text := f"{start}{rest}\n").encode()) == text


@pytest.mark.parametrize("ascii_bytes", [HEAD - 2, HEAD - 1, HEAD, 4 * HEAD + 1])
@pytest.mark.parametrize("rest", ["é", "猫" * HEAD, "é" + "a" * (HEAD - 2) + "😀"], ids=len)
def test_utf8_is_not_misread_wherever_it_leaves_ascii(caplog, ascii_bytes, rest):
    text = "a" * ascii_bytes + rest + "\n"
    assert decoded(text.encode()) == text and not caplog.text


def test_a_named_encoding_wins(cells, caplog):
    assert cells("a.csv", "text\nCafé\n", encoding="cp1252") == [["CafÃ©"]]
    assert not caplog.text


def test_an_unknown_encoding_is_refused(cells):
    with pytest.raises(InputError, match="no encoding is called 'hex'"):
        cells("a.csv", "text\n", encoding="hex")


def test_a_late_byte_of_another_encoding_is_named_with_its_line(cells):
    content = ("text\nCafé\n" + "plain text\n" * 15_000).encode() + "Thé\n".encode("cp1252")
    with pytest.raises(InputError, match="line 15003: not utf-8 text; .*--encoding"):
        cells("a.csv", content)


def test_an_early_mix_of_encodings_gets_a_notice(cells, caplog):
    cells("a.csv", "text\nCafé\n".encode() + "Thé\n".encode("cp1252"))
    assert "If that is wrong" in caplog.text
