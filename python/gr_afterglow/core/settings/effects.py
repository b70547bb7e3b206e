"""What a change of settings, or a break in the stream, does to the work in progress."""

from enum import Flag, auto


class Effect(Flag):
    FRAME = auto()
    """The unfinished frame ends, short as it is."""
    STATISTICS = auto()
    """The statistics start again, except for the hold."""
    HOLD = auto()
    """The hold starts again too."""
    EVENT = auto()
    """An open event ends, and the watchers start afresh."""
    GAP = auto()
    """The samples that follow do not continue the signal, so no spectrum spans the break."""
    SKIP = auto()
    """The numbering of the samples jumps."""
    SEEK = auto()
    """The numbering and the clock may go back."""
    LEARNED = auto()
    """The same signal gives other spectra, so a learned mask is learned again."""
    KERNELS = auto()
    """Other kernels may have to be built, which takes seconds."""
    NUDGE = auto()
    """The centre moves by less than a bin, which a window does not take for a retune."""


# What a change of one setting can do.
FIXED = None
IN_PLACE = Effect(0)
REARM = Effect.EVENT
RESCALE = Effect.FRAME | Effect.STATISTICS
RESTART = RESCALE | Effect.HOLD | Effect.EVENT
REBUILD = RESTART | Effect.KERNELS
RETUNE = RESTART | Effect.GAP
