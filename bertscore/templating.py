"""Fill in the Jinja templates of the pages and of LaTeX. In HTML, every value is escaped."""

import re
from functools import cache
from pathlib import Path
from typing import Any

_UNPRINTABLE = re.compile("[\0-\x08\x0b\x0e-\x1f\ud800-\udfff]")


def render(name: str, **values: Any) -> str:
    """`name` is that of a file in any folder `templates` of this package."""
    return _UNPRINTABLE.sub("\ufffd", _environment().get_template(name).render(values))


@cache
def _environment() -> Any:
    import jinja2  # A plain score starts without it.

    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(sorted(Path(__file__).parent.glob("*/templates"))),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
