"""Finds the numbers in a file's name, and what each may stand for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from gr_afterglow.core.units import read_quantity

from .encoding import ALIASES
from .guesses import Guess

_RATE_LABELS = "samp_?rate|sample_?rate|samprate|rate|fs|sr|sps"
_CENTER_LABELS = "frequency|freq|cent(?:er|re)|fc|cf"
_OTHER_LABELS = "bandwidth|bw|(?:baud|bit|data|sym|symbol|chip)[-_ ]?rate|baud|bd|bps|sym|scs"
# These may label a number, or only stand beside it.
_LOOSE_LABELS = "span|offset|shift|dev(?:iation)?|if|tone"
_LOOSE_UNITS = "samples|samps|points|pts|span|offset"
_LETTER_LABEL = r"[fs](?=[\d.]+(?:e\+?\d|[kmg]))"  # As in f935.2M_s1M.
_LABELS = "|".join((_RATE_LABELS, _CENTER_LABELS, _OTHER_LABELS, _LOOSE_LABELS))
# A number that stands by itself, with its letters behind it (2.4Msps) or for its point (2M4).
_NUMBER = re.compile(
    r"(?<![a-z0-9])(?<!\d[.,])"
    rf"(?:(?P<label>{_LABELS}|{_LETTER_LABEL})[-_= ]?)?"
    r"(?P<text>(?P<whole>\d{1,4})(?P<prefix>[kmg])(?P<fraction>\d{1,6})(?P<unit>hz|sps)?"
    r"|\d{1,12}(?:[.,p]\d{1,9})?(?:e\+?\d\d?)?(?: ?[kmg]?(?:hz|sps|s)| ?[kmg])?)(?![a-z0-9])",
    re.I,
)
_DOT = "/"  # No name holds one.
_SHORT_LABELS = ("sr", "fs", "sps", "bd", "bps", "sym", "scs")
_LIKELY_DECIMAL = r"\d{3}[-_]\d\d?mhz|\d_0\d+[kmg]sps"  # As in 433_92MHz or 2_048Msps.
FASTEST_LIKELY_RATE = 62e6
_BAUD_RATES = {1200, 2400, 4800, 9600, 19200, 38400, 57600, 76800, 115200}
_CHANNEL_WIDTHS = {6250, 8330, 12500}
METRE_BANDS = {2, 4, 6, 10, 11, 12, 13, 15, 16, 17, 19, 20, 22, 25, 30, 31, 40, 41, 49, 60, 75, 80}
METRE_BANDS |= {90, 120, 160, 630, 2200}
# Rates and bandwidths in common use, in kHz, from 1 MHz up.
_USUAL_WIDTHS = {1000, 1024, 1400, 1800, 1920, 2000, 2048, 2400, 2500, 2560, 3000, 3200, 3840, 4000}
_USUAL_WIDTHS |= {5000, 6000, 7680, 8000, 10000, 11520, 12500, 15000, 15360, 16000, 20000, 23040}
_USUAL_WIDTHS |= {25000, 30720, 40000, 56000, 61440}
# Beside these words, a round frequency is a channel's width.
WIDE_CHANNELS = r"lte|nr|[345]g|umts|wcdma|dvb\w*|atsc|lora\w*"
WIFI = r"wi-?fi\d?|wlan|802[._]?11\w*"


class Role(Enum):
    RATE = auto()
    """By its unit or its label."""
    PLAIN_K = auto()
    """A rate by custom, such as 250k."""
    CENTER = auto()
    EITHER = auto()
    """It could be the centre, the rate or a bandwidth, such as 20MHz."""
    NO_CENTER = auto()
    """The rate or a bandwidth, or such as 2M4."""
    VAGUE = auto()
    """The centre only for want of any other, such as 100m."""


@dataclass(frozen=True)
class Number:
    guess: Guess[float]
    role: Role
    doubt: str = ""


def guess_from(text: str, part: str) -> Guess[float] | None:
    quantity = read_quantity(text)
    if quantity is None:
        return None
    last_digit = read_quantity(re.sub(r"^[-\d.]+", lambda digits: _one_at_end(digits[0]), text))
    return Guess(quantity.value, part, last_digit.value if last_digit else 1.0)


def _one_at_end(digits: str) -> str:
    """433.92 gives 000.01."""
    return re.sub(r"\d", "0", digits.lstrip("-"))[:-1] + "1"


def has_word(pattern: str, name: str) -> bool:
    return bool(re.search(rf"(?<![a-z\d.])(?:{pattern})(?![a-z\d])", name, re.I))


def numbers_in(name: str) -> Iterator[Number]:
    # The dot after a word that ends in a digit is no decimal point in cu8.433M, but is one in
    # fm98.5MHz. It becomes a mark that lets the number be found, and doubted.
    word = rf"(?<![a-z\d])(?!(?:{_LABELS})\d|{_LETTER_LABEL})([a-z]+\d+)\."
    name = re.sub(
        word, lambda m: m[1] + (" " if m[1].lower() in ALIASES else _DOT), name, flags=re.I
    )
    name = re.sub(r"(?<=Hz)(?=[A-Z])", "_", name)
    word_is_taken = False  # In 125k_bw_868M, bw has gone with the number before it.
    for match in _NUMBER.finditer(name):
        text = re.sub(r"(?<=\d)[,p](?=\d)", ".", match["text"], flags=re.I)
        if match["whole"]:
            text = "{whole}.{fraction}{prefix}{unit}".format(**match.groupdict(""))
        guess = guess_from(text, match["text"])
        if not guess or not 0 < guess.value < 1e12:
            continue
        before, after = name[: match.start()], name[match.end() :]
        label = "" if word_is_taken else (match["label"] or "").lower()
        # In sr_433.92M, the letters are rather someone's initials.
        is_stray = label in _SHORT_LABELS and guess.value > FASTEST_LIKELY_RATE and text[-1] in "MG"
        label = "" if is_stray else label
        own_word = None if label else _word_behind(after, guess.value)
        word_is_taken = bool(own_word and re.match(r"[-_ ][a-z]+[-_= ]\d", after, re.I))
        split = "" if label else _split_number(before, match["text"])
        if re.fullmatch(_LIKELY_DECIMAL, split, re.I):
            text = re.sub("[-_]", ".", split)
            guess = guess_from(text, split) or guess
        if role := _role(text, guess.value, own_word or label, bool(match["whole"]), after, name):
            unclear = match[0] if is_stray and match["label"].lower() in ("sr", "fs") else split
            doubt = f"{unclear} in the name could be read in another way" if unclear else ""
            yield Number(guess, role, doubt or _loose_label(label, after, guess))


def _word_behind(after: str, value: float) -> str | None:
    """One that makes this number no rate or centre. In 868M_bw_125k, it goes with the smaller."""
    found = re.match(rf"[-_ ]({_OTHER_LABELS})(?![a-z\d])(?:[-_= ]([\d.]+[kmg]?))?", after, re.I)
    following = read_quantity(found[2]) if found and found[2] else None
    return found[1].lower() if found and (not following or following.value > value) else None


def _loose_label(label: str, after: str, guess: Guess[float]) -> str:
    """Why a number may be neither a rate nor a centre, as in offset_250k or 10M_samples."""
    if label:
        word = label if re.fullmatch(_LOOSE_LABELS, label) and label != "tone" else ""
    else:
        behind = re.match(rf"[-_ ]({_LOOSE_UNITS})(?![a-z\d]|[-_= ]\d+k)", after, re.I)
        word = behind[1] if behind else ""
    is_rate = guess.part.lower().endswith("s")
    is_tuned = guess.value > FASTEST_LIKELY_RATE and guess.value % 1e7 > 0
    if not word or is_rate or is_tuned:
        return ""
    return f"{guess.part} in the name could go with the word {word}"


def _split_number(before: str, text: str) -> str:
    """The whole of what may be one number or two, such as 1,090MHz, 100_3MHz or 88-108MHz."""
    if re.match(r"\d{1,3},\d{3}(?!\d)", text):
        return text
    if before.endswith(_DOT) and re.match(r"\d+ ?[a-z]", text, re.I):
        return re.split(r"[^a-zA-Z\d]", before[:-1])[-1] + "." + text
    # Other lengths can be the end of a date or a time, unless a word or a whole date is before.
    lead = re.search(
        r"(?:(?:^|(?:[a-z]\d*|\d{6})[-_ ])([1-9]\d{0,3})|[-_ ]([1-9]\d\d))([-_])$", before, re.I
    )
    digits = re.match(r"\d+(?:\.\d+)?", text)
    if not lead or not digits:
        return ""
    first, mark = lead[1] or lead[2], lead[3]
    is_range = mark == "-" and float(digits[0]) / 2 < int(first) < float(digits[0])
    longest = 3 if mark == "_" else 2 if len(first) == 3 else 0
    is_decimal = digits[0].isdecimal() and len(digits[0]) <= longest
    return first + mark + text if is_range or is_decimal else ""


def _role(
    text: str, value: float, label: str, is_infix: bool, after: str, name: str
) -> Role | None:
    letters = re.sub(r"^[\d.]+(e\+?\d+)? ?", "", text, flags=re.I)
    lowered, is_large = letters.lower(), value >= 1000
    if lowered.endswith("sps") or letters in ("MS", "kS", "KS"):
        return Role.RATE if is_large else None  # 8sps counts samples a symbol.
    if lowered.endswith("s"):
        return None  # A time, such as 10s or 5ms.
    if re.fullmatch(_OTHER_LABELS, label):
        return None
    if re.fullmatch(_LOOSE_LABELS, label):
        if lowered.endswith("hz") and value < 1e6:
            return None
    elif label:
        is_rate = re.fullmatch(f"{_RATE_LABELS}|s", label)
        # With no unit, a small number may count kHz or MHz.
        if value < (1000 if letters else 8000 if is_rate else 2e6):
            return None
        return Role.RATE if is_rate else Role.CENTER
    if is_large and re.match(r"[-_ ]sps(?![-_= ]?\d|[a-z])", after, re.I):
        return Role.RATE
    if not letters or not is_large:
        return None
    if is_infix and not lowered.endswith("hz"):
        if value in _BAUD_RATES | _CHANNEL_WIDTHS:
            return None
        return Role.CENTER if value > FASTEST_LIKELY_RATE else Role.NO_CENTER
    return Role.PLAIN_K if lowered == "k" else _role_of_frequency(text, value, letters, name)


def _role_of_frequency(text: str, value: float, letters: str, name: str) -> Role | None:
    is_whole, is_wifi = text[: -len(letters)].strip().isdecimal(), has_word(WIFI, name)
    if is_whole and letters.lower() == "g" and 2e9 <= value <= 6e9:
        return None  # A generation of mobile telephony.
    if is_whole and letters == "m" and value / 1e6 in METRE_BANDS:
        return None
    is_width = value / 1000 in _USUAL_WIDTHS and letters.lower() != "hz"
    if is_wifi and value / 1e6 in (20, 40, 80, 160):
        return Role.NO_CENTER
    if has_word(WIDE_CHANNELS, name) and (is_width or value <= 5e5):
        return Role.NO_CENTER if is_width else None
    if is_width:
        return Role.EITHER
    could_be_metres = letters == "m" and value % 1e7 == 0
    could_be_bytes = letters == "G" and value % 1e8 == 0
    could_be_band = letters == "M" and value / 1e6 in METRE_BANDS - {90, 120, 2200}
    names_a_band = value in (2.4e9, 5e9, 5.8e9) and has_word(rf"{WIFI}|bt|ble|ch\d+|band", name)
    is_vague = (is_whole and (could_be_metres or could_be_band)) or could_be_bytes or names_a_band
    return Role.VAGUE if is_vague else Role.CENTER
