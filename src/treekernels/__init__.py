"""Fast tree kernels for text. `__init__.pyi` lists the public names; the modules are internal."""

import lazy_loader

# Each is imported when first used, so that a command or a job pays only for what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
