"""The log: days of spectra, signals and events in SQLite. docs/formats.md has its format."""
