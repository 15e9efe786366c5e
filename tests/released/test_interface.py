"""Today's names and commands include the released ones, which interface.yaml lists."""

import inspect
from pathlib import Path

import pytest
import yaml

import treekernels
from treekernels.cli import main

HERE = Path(__file__).parent
PINNED = yaml.safe_load((HERE / "interface.yaml").read_text())


def assert_takes(function, pinned, skip=0):
    """Each call that the pinned parameters allow is still allowed, with the same defaults."""
    released = eval(f"lambda {pinned}: None", {"Parser": treekernels.Parser})
    today = list(inspect.signature(function).parameters.values())[skip:]
    added = {parameter.name: parameter for parameter in today}
    for place, old in enumerate(inspect.signature(released).parameters.values()):
        assert old.name in added, f"{function} has lost {old.name}"
        new = added.pop(old.name)
        assert new.kind in (old.kind, new.POSITIONAL_OR_KEYWORD), f"{function}: {new}"
        if old.kind is not old.KEYWORD_ONLY:
            assert today[place].name == old.name, f"{function} has moved {old.name}"
        if old.default is not old.empty:
            assert new.default == old.default, f"{function}: {new}"
    for new in added.values():
        optional = new.default is not new.empty or new.kind in (new.VAR_POSITIONAL, new.VAR_KEYWORD)
        assert optional, f"{function} now needs {new.name}"


def assert_has(owner, pinned):
    for name, parameters in pinned.get("methods", {}).items():
        method = getattr(owner, name)
        assert_takes(method, parameters, skip=inspect.isfunction(method))
    names = {*dir(owner), *getattr(owner, "__dataclass_fields__", ())}
    assert {*pinned.get("attributes", ()), *pinned.get("protocols", ())} <= names
    assert not any(callable(getattr(owner, name, None)) for name in pinned.get("attributes", ()))


@pytest.mark.parametrize("name", PINNED["names"])
def test_a_public_name_is_used_as_it_was(name):
    assert name in treekernels.__all__
    public, pinned = getattr(treekernels, name), PINNED["names"][name]
    if "parameters" in pinned:
        assert_takes(public, pinned["parameters"])
    assert_has(public, pinned)


def test_an_input_error_is_caught_as_it_was():
    assert issubclass(treekernels.InputError, ValueError)


def test_an_explanation_has_its_parts():
    model = treekernels.load_model(HERE / "estimators/1/texts")
    expected = yaml.safe_load((HERE / "estimators/1/expected.json").read_text())
    why, pinned = model.explain(treekernels.Tree.parse(expected["trees"][0])), PINNED["explanation"]
    assert_has(type(why), pinned)
    for name, fields in pinned["parts"].items():
        part = getattr(why, name)[0]
        assert tuple(part) == tuple(getattr(part, field) for field in fields)


@pytest.mark.parametrize("name", PINNED["commands"])
def test_a_command_is_called_as_it_was(name):
    command, pinned = main, PINNED["commands"][name]
    for word in name.split()[1:]:
        command = command.commands[word]
    today = [parameter.to_info_dict() for parameter in command.params]
    arguments = [each for each in today if each["param_type_name"] == "argument"]
    flags = {flag: each for each in today for flag in each["opts"] + each["secondary_opts"]}
    assert len(arguments) >= len(pinned["arguments"])
    kept = list(zip(pinned["arguments"].items(), arguments, strict=False))
    kept += [((flag, old), flags[flag]) for flag, old in pinned["flags"].items()]
    for (label, old), new in kept:
        assert new["nargs"] == old.get("nargs", 1), label
        assert new["multiple"] >= old.get("multiple", False), label
        assert new.get("is_flag", False) == old.get("switch", False), label
        assert set(old.get("choices", ())) <= set(new["type"].get("choices", ())), label
        if "default" in old:
            assert new["default"] == old["default"], label
    required = [new for (_, old), new in kept if old.get("required")]
    assert not [each["name"] for each in today if each["required"] and each not in required]
