"""Corpora without tags: other scripts, Wikipedia's extracts and JSON Lines."""

import json

import pytest
from corpora import read_files, sentences_of

from treekernels import InputError
from treekernels.space import corpus_files
from treekernels.space.corpus import sample_sentences

LINES = ["Owls &amp; bats hunt", 'They <a href="Night%20sky">fly</a> far']
EXTRACTS = {
    "documents": '<doc id="3" url="https://example.org/?curid=3" title="The "Owl"">\nThe "Owl"\n\n'
    + "\n".join(LINES)
    + "\n</doc>\n",
    "escaped links": "Owls &amp;amp; bats hunt\nThey &lt;a href=&quot;x&quot;&gt;fly&lt;/a&gt; far",
    "JSON Lines": json.dumps({"url": "https://example.org", "text": "\n".join(LINES)}) + "\n",
    "another key": "\n".join(json.dumps({"id": 1, "content": line}) for line in LINES),
    "ukwac_preproc": "CURRENT URL http://example.org/a\nOwls & bats hunt\nThey fly far\n",
}


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus_files, "_SLOT_BITS", 4)

    def corpus(text, encoding="utf-8"):
        (tmp_path / "file").write_text(text, encoding)
        return read_files([tmp_path / "file"], tmp_path, language="none")

    return corpus


@pytest.mark.parametrize("name", EXTRACTS)
def test_counting_and_sampling_see_only_the_text(name, read, tmp_path):
    assert sentences_of(read(EXTRACTS[name])) == [["owls", "bats", "hunt"], ["they", "fly", "far"]]
    assert sorted(sample_sentences([tmp_path / "file"], 9, 0)) == [
        "Owls & bats hunt",
        "They fly far",
    ]


@pytest.mark.parametrize(
    "sentence",
    [
        "बिल्ली दूध पीती है",
        "பூனை பால் குடிக்கிறது",
        "گربه شیر می\u200cخورد",
        "小猫 喜欢 喝 牛奶",
        "猫 は ミルク を 飲み ます",
        "แมว ชอบ ดื่ม นม",
        "고양이가 우유를 마십니다",
        "コンピューター で インターネット を 使う",
    ],
)
def test_words_between_spaces_stay_whole(sentence, read):
    assert sentences_of(read(f"{sentence}।\n")) == [sentence.split()]


def test_a_broken_line_of_json_is_reported(read):
    text = read('# notes\n{"text": "a b"}\n{"text": null}\n{"text": "c d\n[1]\n{"text": "e f"}\n')
    assert sentences_of(text) == [["a", "b"], ["e", "f"]]
    assert "line 1: expected a JSON object" in text.warnings[0]
    assert "4 such line(s)" in text.warnings[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("小猫喜欢喝牛奶。\n它也吃鱼。\n", "without spaces.*segment it"),
        ("แมวชอบดื่มนม และกินปลาทุกวัน\n", "without spaces.*segment it"),
        (json.dumps({"text": "猫はミルクを飲みます。" * 2000}), "without spaces"),
        ('{"words": "a b"}\n', "file: expected a JSON object with a string under"),
        ('[{"text": "a b"}]', "JSON, but not JSON Lines"),
        ('<mediawiki xmlns="x">\n<page>', "run WikiExtractor"),
        ("<!DOCTYPE html>\n<p>a b", "HTML document"),
        ("The/DT owl/NN flew/VBD ./.\n", "its words have tags, as in 'The/DT'"),
    ],
    ids=range(8),
)
def test_what_would_give_no_words_is_refused(text, message, read):
    with pytest.raises(InputError, match=message):
        read(text)


def test_another_code_page_is_refused_but_not_windows_1252(read):
    with pytest.raises(InputError, match="seems to be in cp1251; convert it"):
        read("Кошка любит молоко и спит на окне.\n" * 5, "cp1251")
    french = "le garçon a mangé une crème brûlée à côté"
    assert sentences_of(read(f"{french}\n" * 5, "cp1252"))[0] == french.split()
