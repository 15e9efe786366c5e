"""Trees: the type, its bracket format, and how a dependency parse becomes one."""
