"""Why a parser's model cannot be had."""

from treekernels.utils.errors import SetupError


class Unavailable(SetupError):
    """The next parser may stand in. Any other fault is the user's to mend.

    `url` has to answer before another try is worth it. `passing` is a fault of the network, or
    being offline, as against a refusal.
    """

    def __init__(self, message: str, url: str = "", passing: bool = False) -> None:
        super().__init__(message)
        self.url, self.passing = url, passing
