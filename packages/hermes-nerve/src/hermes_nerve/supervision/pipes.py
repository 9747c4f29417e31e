"""`pytest | tail` exits 0 whatever the tests did, so its output has to tell."""

import re

_TESTS_FAILED = re.compile(r"^FAILED |^=* ?\d+ failed\b|^--- FAIL|^test result: FAILED", re.M)
_TAIL_CHARS = 2000


def hides_failure(command: str, output: str) -> bool:
    is_piped_test = "|" in command and "test" in command
    return is_piped_test and _TESTS_FAILED.search(output[-_TAIL_CHARS:]) is not None
