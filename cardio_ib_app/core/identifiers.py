"""Finding the words, numbers and dates of one text in another, however each spells them.

Nothing here knows which of a header's words is the patient's name. Any word that is not generic
may be, so all are treated alike.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

from anyascii import anyascii

from cardio_ib_app.core.generic_words import GENERIC_WORDS, is_generic

HIDDEN = "…"

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}"
_MARK = r"[-_./, ]{0,2}"
_DATES = (
    r"(\d{4}|\d\d?)[-_./ ](\d\d?)[-_./ ](\d{4}|\d\d?)",
    r"(?:19|20)(\d\d)([0-3]\d)([0-3]\d)\d*",
    r"([0-3]\d)([0-3]\d)(?:19|20)(\d\d)",
    r"(\d\d)([0-3]\d)(\d\d)",
    rf"(\d{{4}}|\d\d?){_MARK}({_MONTH}){_MARK}(\d{{4}}|\d\d?)",
    rf"({_MONTH}){_MARK}(\d\d?)[-_./, ]+(\d{{4}})",
)
_QUANTITY = re.compile(r"(?<![\d.])\d{1,5}(?:\.\d+)?[ _]?(?:k?hz|[mu]v|ms|bpm|samples)(?![a-z])")
_COUNTED = re.compile(r"v|ch|chan|channel|lead|e[ck]g|beat|visit|run|session|trial|take|part")
_EQUIVALENT_SPELLINGS = {
    "shch|sch|tch|sh|ch|zh|kh|cz|sz": "h",
    "ph|w|v": "f",
    "th|dt": "t",
    "ts|tz|z": "s",
    "x": "ks",
    "c|q": "k",
    "y|j": "i",
    "ou": "u",
    "(?<=[aou])e": "",
    r"(.)\1+": r"\1",
}
"""Spellings that languages and transliterations exchange, as in Müller, Mueller and Muller."""
_PHONETIC_SCRIPTS = ("LATIN", "GREEK", "CYRILLIC", "MICRO", "MODIFIER", "MASCULINE", "FEMININE")
_MIN_SIMILARITY = 0.8
"""The share of letters that two spellings have in common: one slip in five letters."""
_LONGEST_WORD = 40
_LETTERS = r"(?:[^\W\d_]|[\u0300-\u036f\ufffd])+"
"""A run of letters, which may hold loose accents and the mark for an undecoded byte."""


@dataclass(frozen=True, repr=False)
class Identifiers:
    """The words, numbers and dates in some text that could identify a person."""

    words: frozenset[str] = frozenset()
    numbers: frozenset[str] = frozenset()
    """Numbers lose their leading zeros, and short ones keep the letters before them: "p12"."""
    dates: frozenset[tuple[int, ...]] = frozenset()
    """The day, month and year of the century, sorted, so that their order does not matter."""
    has_other_script: bool = False
    """Whether the text has words, as in Arabic or Japanese, of unpredictable Latin spelling."""

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Identifiers":
        text = unicodedata.normalize("NFKC", "\n".join(dict.fromkeys(texts)))
        latin = anyascii(text).replace("'", "").replace("`", "")
        lower = _QUANTITY.sub("\n", latin.lower())
        return cls(_words(latin), _numbers(lower), _dates(lower), _has_other_script(text))

    def found_in(self, name: str) -> bool:
        """Returns whether a file's or folder's name holds any of them. In doubt, it does."""
        other = Identifiers.of([name])
        if (self.has_other_script and other.words) or (other.has_other_script and self.words):
            return True
        digits = re.sub(r"\D", "", anyascii(name))
        return bool(
            self.numbers & other.numbers
            or self.dates & other.dates
            or any(len(number) > 5 and number in digits for number in self.numbers)
            or any(self._has_word(word) or self._has_similar_word(word) for word in other.words)
        )

    def removed_from(self, text: str, mark: str = "") -> str:
        """Returns the text with `mark` for each of the words, and each number that is no lead's."""

        def replacement(found: re.Match[str]) -> str:
            part = Identifiers.of([found[0]])
            is_long = len(re.sub(r"\D", "", found[0])) > 4
            is_number = is_long and (self.numbers & part.numbers or self.dates & part.dates)
            return mark if is_number or any(map(self._has_word, part.words)) else found[0]

        return re.sub(rf"{_LETTERS}|\d+(?:[-./]\d+)*", replacement, text)

    def _has_word(self, word: str) -> bool:
        """Matches a word as it is, by its sound, or run together with other words."""
        sound = _phonetic_key(word)
        return (
            any(len(own) > 3 and own in word for own in self.words)
            or any(
                _phonetic_key(own) == sound for own in self.words if min(len(own), len(word)) > 2
            )
            or self._has_short_word(word)
        )

    def _has_short_word(self, word: str) -> bool:
        """Matches short names only among known parts: Li is in "liwei" and "qli", not "clinic"."""
        own = "|".join(short for short in self.words if len(short) < 4 and short in word)
        generic = "|".join(other for other in GENERIC_WORDS if len(other) > 2 and other in word)
        part = f"(?:{own}|{generic or own}){{0,2}}"
        pattern = f"(?:[a-z]?{part}(?:{own}){part}|{part}(?:{own}){part}[a-z])"
        return bool(own and re.fullmatch(pattern, word))

    def _has_similar_word(self, word: str) -> bool:
        """Matches a word that is misspelt, cut short, or one of two that the text runs together."""
        if len(word) < 4:
            return False
        sound, sounds = (
            _phonetic_key(word),
            [_phonetic_key(own) for own in self.words if len(own) > 3],
        )
        return (
            any(own.startswith(word) or own.endswith(word) for own in self.words)
            or any(len(own) > 4 and own in sound for own in sounds)
            or (len(word) > 4 and any(len(own) > 4 and sound in own for own in sounds))
            or bool(get_close_matches(sound, sounds, 1, _MIN_SIMILARITY))
        )


def redacted(label: str) -> str:
    """Returns a label with only its generic words and short numbers, for a message to quote."""

    def replacement(found: re.Match[str]) -> str:
        part = found[0]
        is_private = len(part.lstrip("0")) > 3 if part.isdigit() else Identifiers.of([part]).words
        return HIDDEN if is_private else part

    return re.sub(rf"{_LETTERS}|\d+", replacement, label)


def _words(latin: str) -> frozenset[str]:
    """Returns each run of letters that is not generic, and its parts if it is in camel case."""
    words: set[str] = set()
    for run in set(re.findall("[A-Za-z]+", latin)):
        parts = [part.lower() for part in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", run)]
        own = [part for part in parts if not is_generic(part)]
        if own and len(run) <= _LONGEST_WORD and not is_generic(run.lower()):
            words.update(own, [run.lower()] if len(own) == len(parts) else [])
    return frozenset(words)


@lru_cache(maxsize=10_000)
def _phonetic_key(word: str) -> str:
    for spelling, sound in _EQUIVALENT_SPELLINGS.items():
        word = re.sub(spelling, sound, word)
    return word


def _numbers(text: str) -> frozenset[str]:
    """Returns numbers of three digits or more, and groups joined up, as 123456 from 123-456."""
    numbers = {digits.lstrip("0") for digits in re.findall(r"\d{3,}", text)}
    for grouped in set(re.findall(r"\d+(?:[-_./ ]\d+){1,7}", text)):
        groups = re.findall(r"\d+", grouped)
        spans = ((at, end) for end in range(2, len(groups) + 1) for at in range(end - 1))
        joined = ("".join(groups[at:end]).lstrip("0") for at, end in spans)
        numbers.update(number for number in joined if len(number) > 3)
    for letters, digits in re.findall(r"(?<![a-z])([a-z]+)[-_:=#, ]{0,3}(\d{2,})", text):
        if not _COUNTED.fullmatch(letters):
            numbers.add(letters + digits.lstrip("0"))
    return frozenset(numbers - {""})


def _dates(text: str) -> frozenset[tuple[int, ...]]:
    def value(part: str) -> int:
        return int(part) % 100 if part.isdigit() else _MONTHS.index(part[:3]) + 1

    found = (date for form in _DATES for date in re.findall(rf"(?<!\d){form}(?!\d)", text))
    return frozenset(tuple(sorted(map(value, date))) for date in found)


def _has_other_script(text: str) -> bool:
    """Returns whether a script is not phonetic, or two bytes in a row could not be decoded."""
    letters = (letter for letter in set(text) if letter.isalpha())
    return "\ufffd\ufffd" in text or any(
        not unicodedata.name(letter, "").startswith(_PHONETIC_SCRIPTS) for letter in letters
    )
