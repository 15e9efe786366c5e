"""Short names that stand for settings."""

import hashlib
import json
from typing import Any


def digest(settings: Any) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:10]
