"""Every kernel. They take trees, and know nothing of parsers or learners."""
