"""Finding the training texts' language. The rows are made up and model-labelled."""

import pandas as pd
import pytest
from click.testing import CliRunner
from samples import TEXTS

from treekernels import PTK, InputError, Parser, TextClassifier, cli, load_model
from treekernels.encoders.onnx_bert import ENGLISH, MULTILINGUAL
from treekernels.models.config import checked_config, default_config
from treekernels.models.parser import resolved
from treekernels.models.resolve import resolve
from treekernels.models.tasks import TEXT_CLASSES
from treekernels.pipeline.plan import Plan
from treekernels.pipeline.tasks import plan_tasks

GERMAN = [
    *("Meine Karte wurde gestern gestohlen", "Wann kommt endlich mein Paket an?"),
    *("Ich habe meine Geheimzahl vergessen", "Die Lieferung ist leider beschädigt"),
    *("Bitte sperren Sie meine Kreditkarte", "Der Bote hat nicht geklingelt"),
]
RUSSIAN = ["Моя карта заблокирована", "Когда придёт моя посылка?", "Я забыл свой пароль вчера"]
THAI = ["บัตรของฉันหาย", "พัสดุจะมาถึงเมื่อไร", "ฉันลืมรหัสผ่าน"]
LABELS = ["card", "parcel"] * 3


def spec_for(texts, model=None, config=None, **options):
    return resolve(model, TEXT_CLASSES, checked_config(config or {}), "", texts, **options)


@pytest.mark.parametrize(
    ("texts", "language"),
    [
        (TEXTS, "en"),
        (["lost card", "refund", "PIN", "turn it on", "ok thx", "late parcel"], "en"),
        (["AB-1234 X9", "0x80 E17", "12 33", ":-)", "iPhone 12 Pro"], "en"),
        (TEXTS[:8] + GERMAN, "en"),
        (GERMAN, "de"),
        (THAI, "th"),
        (["muy bueno", "no funciona", "gracias", "quiero pagar", "mal servicio", "ayuda"], "es"),
        (TEXTS[:3] + GERMAN, "de"),
        (TEXTS[:4] + GERMAN[:3] + RUSSIAN + THAI, "mul"),
    ],
)
def test_most_texts_decide(texts, language):
    spec = spec_for(texts)
    assert spec.parser.language == language
    assert spec.inputs.encoder == (ENGLISH if language == "en" else MULTILINGUAL)
    assert ("trees" in [kernel.name for kernel in spec.kernels]) == (language == "en")


def test_it_tells_of_other_languages(caplog):
    spec_for(TEXTS)
    assert not caplog.text
    spec_for(GERMAN)
    assert "(de 100%)" in caplog.text and MULTILINGUAL in caplog.text
    spec_for(TEXTS[:6] + THAI)
    assert "33% of the training texts are not English (th 33%)" in caplog.text


@pytest.mark.parametrize("name", ["en", "EN", "en-US", "en_GB", "english", "English", "eng"])
def test_english_by_any_name_beats_the_texts(name):
    usual = spec_for(TEXTS)
    assert spec_for(GERMAN, parser=Parser(language=name)) == usual
    assert spec_for(GERMAN, config={"language": name}) == usual
    assert resolved(Parser(language=name)) == resolved(Parser())


def test_a_named_encoder_stays():
    assert spec_for(GERMAN, encoder=ENGLISH).inputs[:2] == ("de", ENGLISH)


def test_the_texts_are_not_read_where_the_language_is_of_no_use():
    texts = iter(GERMAN)
    resolve("ridge_ngrams", TEXT_CLASSES, default_config(), "", texts)
    assert list(texts) == GERMAN


def test_the_english_parser_is_not_used_on_them(small_parser):
    with pytest.raises(InputError, match="not for the language 'de'; .*--language"):
        TextClassifier(PTK(), parser=small_parser).fit(GERMAN, LABELS)


@pytest.fixture
def tickets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    pd.DataFrame({"text": GERMAN, "label": LABELS}).to_csv("tickets.csv", index=False)
    return "tickets.csv"


def test_the_command_and_python_store_the_same_choice(tickets, tiny_encoder):
    arguments = ["train", tickets, "--out", "model", "--encoder", str(tiny_encoder)]
    result = CliRunner().invoke(cli.main, arguments, catch_exceptions=False)
    model = TextClassifier(config={"encoder": {"model": str(tiny_encoder)}}).fit(GERMAN, LABELS)
    assert result.stdout == model.report() + "\n"
    assert load_model("model", encoder_folder=tiny_encoder).parser.language == "de"


def planned(config):
    plan = Plan(checked_config(config), files={})
    return plan, plan_tasks(plan, "mine")[0]["tickets"]


def test_a_task_takes_its_own_language(tickets):
    plan, task = planned({"tasks": {"tickets": {"train": tickets}}})
    assert task.encoders == {"auto": MULTILINGUAL} and not plan.used("parser")
    assert plan[task.trained["auto"]].reading["parser"][1]["language"] == "de"
    with pytest.raises(InputError, match="ptk_lct parses .* set the key language, to de"):
        planned({"tasks": {"tickets": {"train": tickets, "models": ["ptk_lct"]}}})
