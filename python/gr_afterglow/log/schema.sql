-- Format version 1. docs/formats.md explains it. Times are seconds since the epoch.

CREATE TABLE facts (name TEXT PRIMARY KEY, value) WITHOUT ROWID;

CREATE TABLE grids (
    id INTEGER PRIMARY KEY,
    center_freq REAL NOT NULL, span_hz REAL NOT NULL, bins INTEGER NOT NULL,
    unit TEXT NOT NULL, rbw_hz REAL NOT NULL, base_db REAL NOT NULL,
    -- These three are 0 in a grid of spectra.
    range_db REAL NOT NULL, levels INTEGER NOT NULL, bins_per_column INTEGER NOT NULL
);
CREATE INDEX grids_by_center ON grids (center_freq);

-- A row's levels are in a table of their own, so that searching and marking rows is cheap.
CREATE TABLE rows (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL, scale INTEGER NOT NULL, slot INTEGER NOT NULL,
    grid INTEGER NOT NULL REFERENCES grids,
    time REAL NOT NULL, until REAL NOT NULL, seconds REAL NOT NULL, bytes INTEGER NOT NULL,
    is_merged INTEGER NOT NULL, is_finest INTEGER NOT NULL
);
CREATE INDEX rows_by_slot ON rows (kind, scale, slot);
CREATE INDEX unmerged_rows ON rows (kind, scale, slot) WHERE NOT is_merged;
CREATE TABLE levels (id INTEGER PRIMARY KEY, data BLOB NOT NULL);

CREATE TABLE signals (
    id INTEGER PRIMARY KEY, until REAL NOT NULL,
    offset INTEGER, time REAL NOT NULL, duration REAL NOT NULL,
    freq_low REAL, freq_high REAL, center_freq REAL, bandwidth_hz REAL,
    power_db REAL, peak_db REAL, snr_db REAL, ongoing INTEGER, dc INTEGER, unit TEXT, capture TEXT
);
CREATE TABLE events (
    id INTEGER PRIMARY KEY, until REAL NOT NULL,
    offset INTEGER, time REAL NOT NULL, duration REAL NOT NULL,
    freq_low REAL, freq_high REAL, peak_freq REAL, peak_db REAL,
    ongoing INTEGER, unit TEXT, capture TEXT
);
CREATE TABLE gaps (
    id INTEGER PRIMARY KEY, until REAL NOT NULL,
    time REAL NOT NULL, duration REAL NOT NULL, lost_samples INTEGER, cause TEXT
);
CREATE INDEX signals_by_end ON signals (until);
CREATE INDEX events_by_end ON events (until);
CREATE INDEX gaps_by_end ON gaps (until);
CREATE INDEX long_signals ON signals (until) WHERE duration > 60;
CREATE INDEX long_events ON events (until) WHERE duration > 60;
CREATE INDEX long_gaps ON gaps (until) WHERE duration > 60;
