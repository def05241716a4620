"""Prints feature files, each with what Cucumber's own parser makes of it, as lines of JSON.

Usage: gherkin_oracle.py TESTDATA

The files are the bad ones of Cucumber's test data, a feature in each language with each of its
keywords, and seeded changes to all files of the test data. tests/end_to_end/gherkin.rs reads them.
"""

import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

from gherkin.dialect import DIALECTS
from gherkin.errors import CompositeParserException
from gherkin.parser import Parser
from gherkin.pickles.compiler import Compiler

CHANGED_FILES = 5000
SIGNS = ["|", "\\", "\\n", '"""', "```", "@", "#", " #", ":", " ", "\t", "<a>", "\n", "é"]


def in_each_language() -> Iterator[str]:
    for code, dialect in cast(dict[str, Any], DIALECTS).items():
        keywords = [keyword for sort in ["given", "when", "then", "and", "but"] for keyword in dialect[sort]]
        steps = [f"{keyword}step <a>" for keyword in keywords]
        lines = []
        for rule in dialect["rule"]:
            for background in dialect["background"]:
                lines += [f"{rule}: r", f"{background}:", *steps]
                for scenario in dialect["scenario"] + dialect["scenarioOutline"]:
                    lines += [f"{scenario}: s", *steps]
                    lines += [f"{examples}:\n| a |\n| 1 |" for examples in dialect["examples"]]
        for feature in dialect["feature"]:
            yield "\n".join([f"# language: {code}", f"{feature}: f", *lines])


def changed(text: str, other_lines: list[str], dice: random.Random) -> str:
    lines = text.split("\n")
    for _ in range(dice.randint(1, 3)):
        at = dice.randrange(len(lines))
        line = lines[at]
        cut = dice.randint(0, len(line))
        lines[at] = dice.choice(
            [
                "",
                f"{line}\n{line}",
                f"{dice.choice(other_lines)}\n{line}",
                line[:cut] + dice.choice(SIGNS) + line[cut:],
                line[:cut] + line[cut + 1 :],
            ]
        )
    return "\n".join(lines)


def outcome(text: str) -> dict[str, Any]:
    try:
        document = cast(Any, {**Parser().parse(text), "uri": ""})
    except CompositeParserException as failure:
        return {"text": text, "faultyLine": min(error.location["line"] for error in failure.errors)}
    return {"text": text, "pickles": Compiler().compile(document)}


def main() -> None:
    paths = sorted(Path(sys.argv[1]).glob("*/*.feature"))
    texts = [path.read_text(encoding="utf-8") for path in paths if path.stem != "very_long"]
    lines = [line for text in texts for line in text.split("\n")]
    dice = random.Random(25)

    files = [path.read_text(encoding="utf-8") for path in paths if path.parent.name == "bad"]
    files += in_each_language()
    files += [changed(dice.choice(texts), lines, dice) for _ in range(CHANGED_FILES)]
    for text in files:
        print(json.dumps(outcome(text)))


if __name__ == "__main__":
    main()
