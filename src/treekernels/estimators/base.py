"""What the estimators on texts and on pairs have in common."""

from typing import Any, Self

from sklearn.utils.validation import check_is_fitted

from treekernels.estimators.arguments import whole_number
from treekernels.estimators.fitted import Fitted
from treekernels.estimators.parameters import Estimator
from treekernels.parsing.settings import Parser
from treekernels.utils.files import StrPath

PARSER = Parser()


class Learner(Estimator):
    """After `fit`, `best_params_` has the settings that cross-validation chose."""

    folds: int
    landmarks: int | str | None
    random_state: int

    _MOST_EXACT_ROWS: int
    _AUTO_LANDMARKS: int
    _fitted: Fitted

    def fit(self, X: Any, y: Any) -> Self:
        return self._fit(X, y)

    def _fit(self, X: Any, y: Any, texts: list[str] | None = None) -> Self:
        """`texts` are X's as people read them, for a file that gives them beside its trees."""
        raise NotImplementedError

    def save(self, path: StrPath) -> None:
        """Write the trained model as the folder `path`, for `load_model`."""
        from treekernels.estimators.saving import save_model

        save_model(self, path)

    @property
    def best_params_(self) -> dict[str, float]:
        return dict(self._trained.record["chosen"])

    @property
    def _trained(self) -> Fitted:
        check_is_fitted(self)
        return self._fitted

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in vars(self)

    def _search(self) -> dict[str, Any]:
        folds = whole_number("folds", self.folds, 2)
        return {"folds": folds, "seed": whole_number("random_state", self.random_state, 0)}

    def _landmark_count(self, rows: int) -> int | None:
        if self.landmarks == "auto":
            return self._AUTO_LANDMARKS if rows > self._MOST_EXACT_ROWS else None
        return None if self.landmarks is None else whole_number("landmarks", self.landmarks, 1)


class Classifying(Learner):
    """`cv_score_` is the cross-validated accuracy, from 0 to 1."""

    def _decisions(self, X: Any) -> Any:
        raise NotImplementedError

    def decision_function(self, X: Any) -> Any:
        """Of shape (rows, classes) or, for two classes, the second one's values."""
        decisions = self._decisions(X)
        return decisions[:, 1] if len(self.classes_) == 2 else decisions

    def predict(self, X: Any) -> Any:
        return self.classes_[self._decisions(X).argmax(axis=1)]

    @property
    def classes_(self) -> Any:
        return self._trained.classes

    @property
    def cv_score_(self) -> float:
        return float(self._trained.record["validated"] / 100)
