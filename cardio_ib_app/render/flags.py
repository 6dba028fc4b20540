"""Messages without their command-line flags, which mean nothing to the reader of a page.

A message names a flag only in brackets, and is whole without them: "Give the rate (--rate)."
"""

import re
from collections.abc import Mapping

FLAG = re.compile(r" \((--[a-z-]+)[^)]*\)")


def strip_flags(text: str) -> str:
    return FLAG.sub("", text)


def name_controls(text: str, controls: Mapping[str, str]) -> str:
    """Returns a message with these flags' controls in their brackets, and no other flags."""
    return FLAG.sub(lambda flag: f" ({controls[flag[1]]})" if flag[1] in controls else "", text)
