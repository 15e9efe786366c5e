"""Short names that stand for settings."""

import hashlib
import json
from typing import Any


def digest(settings: Any) -> str:
    # Through floats, so that 1 and 1.0 are one setting.
    plain = json.loads(json.dumps(settings), parse_int=float)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:10]
