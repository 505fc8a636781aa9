"""BERTScore: how close generated text is in meaning to a reference.

The public names are listed in `__init__.pyi`. Each is imported on first use, so that
`bertscore --help` does not wait for torch.
"""

import lazy_loader

__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name != "integrations"]
