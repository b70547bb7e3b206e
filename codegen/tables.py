"""The tables of docs/settings.md, each between `<!-- Group, Group -->` and `<!-- end -->`."""

import inspect
import re

from gr_afterglow.core.settings import (
    analysis,
    detector,
    display,
    downconversion,
    following,
    logs,
    peaks,
    placement,
    radio,
    reading,
    sweep,
    trigger,
    viewing,
)
from gr_afterglow.core.settings.declaring import Group, Setting, declarations
from gr_afterglow.core.settings.effects import FIXED, REARM, RESCALE, RESTART, Effect

_GROUPS: dict[str, type[Group]] = {
    name: member
    for module in (
        analysis,
        detector,
        display,
        downconversion,
        following,
        logs,
        peaks,
        placement,
        radio,
        reading,
        sweep,
        trigger,
        viewing,
    )
    for name, member in vars(module).items()
    if isinstance(member, type) and issubclass(member, Group)
}
_TABLE = re.compile(r"(<!-- (?!end)([\w, ]+) -->\n).*?(<!-- end -->)", re.DOTALL)
_HEAD = "| Setting | Meaning | Default | Limits | A change | Flag |\n|---|---|---|---|---|---|\n"


def _change_in_words(change: Effect | None) -> str:
    if change is FIXED:
        return "fixed"
    if Effect.KERNELS in change:
        words = ["rebuilds"]
    elif Effect.GAP in change:
        words = ["retunes"]
    elif RESTART in change:
        words = ["restarts"]
    else:
        words = [
            word for word, part in (("rescales", RESCALE), ("rearms", REARM)) if part in change
        ]
    if Effect.LEARNED in change:
        words.append("relearns")
    return ", ".join(words) or "in place"


def _row(name: str, declared: Setting) -> str:
    flag = f"`{declared.flag_name(name)}`" if declared.flag else ""
    change = _change_in_words(declared.change)
    cells = f"`{name}`", declared.help, declared.default_words, declared.limits.words, change, flag
    return f"| {' | '.join(cells)} |\n"


def _table(match: re.Match[str]) -> str:
    rows = []
    for group in (_GROUPS[name] for name in match[2].split(", ")):
        # What it inherits unchanged is in its base's table.
        own = inspect.get_annotations(group)
        rows += [_row(name, declarations(group)[name]) for name in own]
    return match[1] + _HEAD + "".join(rows) + match[3]


def filled_in(page: str) -> str:
    return _TABLE.sub(_table, page)
