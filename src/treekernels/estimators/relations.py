"""The classifier of relations between two entities in a text."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from treekernels.estimators import arguments
from treekernels.estimators.base import Candidates, ClassifyingEstimator
from treekernels.models.tasks import RELATIONS


@dataclass(eq=False, repr=False)
class RelationClassifier(ClassifyingEstimator):
    """Says how two entities in a text are related.

    A row of X is a string with the tags `<e1>...</e1>` and `<e2>...</e2>`, or a text and two
    spans: `("Cats have fur", (0, 4), (10, 13))`. A span counts characters, as a slice does.

    Parameters
    ----------
    kernel : str, optional
        A model's name, by default "auto". "auto_treeless" needs no parser.
    C, metric, class_weight, folds, landmarks, parser, collapsed, random_state, config, baseline
        As in TextClassifier, but the `metric` is "relation_f1" by default.

    Attributes
    ----------
    classes_, best_params_, cv_score_
        As in TextClassifier.

    Examples
    --------
    >>> from treekernels import RelationClassifier
    >>> texts = [f"<e1>{x}</e1> {verb} <e2>it</e2>" for verb in ("has", "eats") for x in "abc"]
    >>> model = RelationClassifier("auto_treeless").fit(texts, ["owner"] * 3 + ["eater"] * 3)
    >>> model.predict([("Tom eats fish", (0, 3), (9, 13))]).tolist()
    ['eater']
    """

    _TASK, _KERNELS = RELATIONS, "kernel"

    kernel: str | None = None
    _: KW_ONLY
    C: Candidates = None

    def _items(self, X: Any) -> list[Any]:
        return arguments.relations_of(X)
