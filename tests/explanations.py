"""Checking an explanation against the model's own decision values."""

import numpy as np
import pytest


def assert_adds_up(why, margin, tolerance=1e-4):
    """The words, the examples and the kernels each give the margin, with the baseline."""
    contrast = why.contrast
    splits = contrast.words, contrast.examples, contrast.kernels
    words, *others = (sum(part.contribution for part in parts) for parts in splits)
    sums = [contrast.baseline + each for each in (words + contrast.unsplit, *others)]
    assert [contrast.margin, *sums] == pytest.approx([margin] * 4, rel=tolerance, abs=tolerance)
    assert all(why.text[slice(*word.span)] == word.word for word in contrast.words)


def assert_explains(model, row, tolerance=1e-4):
    """Check the default explanation and that of the least likely label; return the first."""
    why = model.explain(row)
    if not hasattr(model, "classes_"):
        assert (why.label, why.contrast.against) == (None, None)
        assert_adds_up(why, model.predict([row])[0], tolerance)
        return why
    [values] = model.decision_function([row])
    values = values if np.ndim(values) else [-values, values]
    values = dict(zip(model.classes_, values, strict=True))
    best, second, *_ = order = sorted(values, key=values.get, reverse=True)
    rival = second if np.isscalar(model.predict([row])[0]) else None  # a set's label has none
    assert (why.label, why.contrast.against) == (best, rival)
    assert_adds_up(why, values[best] - values.get(rival, 0), tolerance)
    last = model.explain(row, order[-1], against=best)
    assert_adds_up(last, values[order[-1]] - values[best], tolerance)
    return why
