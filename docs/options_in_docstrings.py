"""Show in the API reference the options that `documents_options` adds to a docstring on import."""

from typing import Any

import griffe


class OptionsInDocstrings(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        decorators = [str(decorator.value) for decorator in getattr(obj, "decorators", ())]
        if obj.docstring and "documents_options" in decorators:
            obj.docstring.value = griffe.dynamic_import(obj.path).__doc__
