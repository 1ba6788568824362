"""The papers' text format: the mix on the first line, then a line of rewards for each arm."""

from corbandit.errors import FileError, located
from corbandit.model.files.model_file import Document
from corbandit.model.limits import check_size
from corbandit.model.model import Model
from corbandit.model.numbers import finite_array
from corbandit.model.scenario import checked_mix


def parse(text: str) -> Document:
    lines = [(number, line.split()) for number, line in enumerate(text.splitlines(), 1)]
    lines = [(number, words) for number, words in lines if words]
    if len(lines) < 2:
        raise FileError("expected a JSON model, or a line with the mix and a line for each arm")
    mix_line, mix_words = lines[0]
    check_size(len(lines) - 1, len(mix_words))
    rows = []
    for number, words in lines:
        with located(f"line {number}"):
            rows.append(finite_array("numbers", [_number(word) for word in words], 1))
            if len(words) != len(mix_words):
                raise FileError(
                    f"{len(words)} rewards, but the mix has {len(mix_words)} states; "
                    "give one for each"
                )
    model = Model.from_rewards(rows[1:])
    with located(f"line {mix_line}"):
        return Document(model, checked_mix(rows[0], model))


def _number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        raise FileError(
            f"{word!r:.40} is not a number; separate numbers with blanks and use decimal points "
            "(for a spreadsheet, see `corbandit model --help`)"
        ) from None
