"""Why a model decided as it did: contributions, matched words, and their view."""
