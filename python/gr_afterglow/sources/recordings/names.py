"""What a file's name says: by a recorder's whole pattern first, and else by its words."""

import re

from .encoding import ALIASES
from .guesses import Guess, NameHints
from .name_choice import hints_of_numbers, stated_rate
from .recorders import hints_of_recorders

# As words among others, these say too little.
_ONLY_AS_SUFFIX = {"complex": "cf32_le", "c16": "ci16_le", "c8": "ci8"}
# These give the type of one number, and leave open whether the numbers come in pairs.
_OF_ONE_NUMBER = {"int8": "i8", "uint8": "u8", "int16": "i16_le", "float32": "f32_le"}
_OF_SAMPLES = {"bin", "raw", "dat", "data", "iq", "cap", "dump", "bak", "orig", "part", "tmp"}
_PAIRED = {"iq", "complex", "cplx", "baseband"}
_REAL = {"real", "audio", "mono"}


def hints_in(name: str) -> NameHints:
    words = re.findall(r"[a-z0-9]+(?:_[lb]e(?![a-z0-9]))?", name, re.I)
    (hints, rest), by_words = hints_of_recorders(name), _type_among(words, name)
    # A file that was converted keeps its recorder's pattern, and gains a word such as .cs16.
    if by_words.datatype and by_words.datatype.value[0] == "c" and not by_words.doubts:
        hints.datatype = by_words.datatype
    # Only a recorder that itself ends names in .f32 means I and Q by it.
    if by_words.datatype and name.lower().endswith("_fc.f32"):
        hints.datatype = None
    hints.complete_from(by_words)
    if hints.samp_rate and (other := stated_rate(rest)) and other.value != hints.samp_rate.value:
        hints.doubts["samp_rate"] = f"the name is ambiguous: {other.part} could be the rate too"
    if not (hints.samp_rate and hints.center_freq):
        hints.complete_from(hints_of_numbers(rest, hints))
    ending = re.search(r"\.(\w+)\.([a-z][a-z\d]*)$", name.lower())
    if ending and _named(ending[1]) and not _named(ending[2]) and ending[2] not in _OF_SAMPLES:
        hints.is_about_another = True
        hints.doubts["datatype"] = f"by its last suffix, .{ending[2]}, it may hold no samples"
    lowered, named = {word.lower() for word in words}, hints.datatype
    if (
        named
        and named.value[0] == "r"
        and not lowered & _REAL
        and (lowered & _PAIRED or hints.center_freq)
    ):
        hints.doubts["datatype"] = f"{named.part} means real samples, but the name hints at I and Q"
    return hints


def _type_among(words: list[str], name: str) -> NameHints:
    lowered = [word.lower() for word in words]
    suffix = words[-1] if words and name.endswith(f".{words[-1]}") else ""
    if suffix.lower() in _ONLY_AS_SUFFIX:
        return NameHints(Guess(_ONLY_AS_SUFFIX[suffix.lower()], f"the suffix .{suffix}"))
    found = [word for word in words if _named(word) and word.lower() != "complex"]
    if suffix in found:
        return NameHints(Guess(_named(suffix), f"the suffix .{suffix}"))
    if found:
        agree = len({_named(word) for word in found}) == 1
        return NameHints(Guess(_named(found[0]), found[0])) if agree else NameHints()
    numbers = set(lowered) & set(_OF_ONE_NUMBER)
    if len(numbers) != 1:
        return NameHints()
    word, is_real = numbers.pop(), bool(_REAL.intersection(lowered))
    hints = NameHints(Guess(("r" if is_real else "c") + _OF_ONE_NUMBER[word], word))
    if not is_real and not _PAIRED.intersection(lowered):
        hints.doubts["datatype"] = f"{word} in the name could be real, and is taken as I and Q"
    return hints


def _named(word: str) -> str:
    alias, _, order = word.lower().partition("_")
    datatype = ALIASES.get(alias, "")
    return datatype.replace("_le", "_be") if order == "be" else datatype
