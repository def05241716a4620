"""publicsuffixlist, for `--preset publicsuffix`."""

import os
from pathlib import Path

from publicsuffixlist import PublicSuffixList
from serve import serve

rules = PublicSuffixList(Path(os.environ["CONFORMKIT_SUITE"], "public_suffix_list.dat").read_text("utf-8"))
serve("publicsuffixlist", lambda _kind, case: case["domain"] and rules.privatesuffix(case["domain"]))
