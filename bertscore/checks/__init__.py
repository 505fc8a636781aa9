"""`check_answers`, `check_support` and the preset `long_answer`. They need the extra `checks`."""

from bertscore.errors import missing_extra
from bertscore.extras import missing_for_checks

if package := missing_for_checks():
    raise missing_extra(package, "checks")
