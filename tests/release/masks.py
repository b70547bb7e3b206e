"""Mask files as editors and spreadsheets save them. Add to these, and change none.

The points that a release read in each are in its stored.json.
"""

PLAIN = "freq_hz,level_db\r\n868000000,-60\r\n868600000,-45.5\r\n"
TITLED = "Gabarit d'\xe9mission \xe0 25 \xb0C\r\n" + PLAIN
ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")

MASKS = {
    **{name: TITLED.encode(name) for name in ENCODINGS},
    **{f"{name} with a BOM": f"\ufeff{TITLED}".encode(name) for name in ENCODINGS},
    "a BOM before the first number": b"\xef\xbb\xbf868000000,-60\n868600000,-45.5\n",
    "two BOMs": b"\xef\xbb\xbf\xef\xbb\xbf868000000,-60\n868600000,-45.5\n",
    "cp1252 accents in the title": TITLED.encode("cp1252"),
    "cp1252 accents in the header": b"Fr\xe9quence (MHz);Niveau\n868;-60\n868,6;-45,5\n",
    "cp1252 accents in a note": b"868000000,-60,d\xe9but\n868600000,-45.5,fin \x96 \x80\n",
    "cp1252 no-break space in a comment": b"# 868\xa0MHz\n" + PLAIN.encode() + b"#\xa0end\n",
    "cp1252 0x92 in a comment": b"# the roof\x92s mask\n" + PLAIN.encode() + b"# that\x92s all\n",
    "a byte that cp1252 lacks in the title": b"Mask \x81\x8d\n" + PLAIN.encode(),
    "cp1252 no-break space in thousands": b"868\xa0000\xa0000;-60\n868\xa0600\xa0000;-45,5\n",
    "cp1252 0x92 in thousands": b"868\x92000\x92000;-60\n868\x92600\x92000;-45.5\n",
    "cp1252 no-break space before a unit": b"868\xa0MHz;-60\xa0dB\n868,6\xa0MHz;-45,5\xa0dB\n",
    "cp1252 0x92 before a unit": b"868\x92MHz;-60\n868.6\x92MHz;-45.5\n",
    "utf-8 narrow space in thousands": "868\u202f000\u202f000;-60\n".encode(),
    "utf-8 minus sign": "868000000,\u221260\n868600000,\u221245.5\n".encode(),
    "apostrophes in thousands": b"868'000'000;-60\n868'600'000;-45.5\n",
    "points in thousands": b"868.000.000;-60\n868.600.000;-45,5\n",
    "quoted commas in thousands": b'"868,000,000",-60\n"868,600,000",-45.5\n',
    "a trailing ^Z": PLAIN.encode() + b"\x1a",
    "a ^Z straight after a number": PLAIN.strip().encode() + b"\x1a",
    "trailing NULs": PLAIN.encode() + b"\0" * 7,
    "utf-16 with a trailing NUL": f"\ufeff{PLAIN}\0".encode("utf-16-le"),
    "carriage returns alone": PLAIN.replace("\n", "").encode(),
    "semicolons and decimal commas": b"sep=;\n868000000;-60,0\n868600000;-45,5\n",
    "tabs": PLAIN.replace(",", "\t").encode(),
    "bars": PLAIN.replace(",", "|").encode(),
    "spaces": b"  868000000   -60\n  868600000   -45.5\n",
    "exponents": b"8.68E+08,-6e1\n8.686e8,-45.5\n",
    "offsets, out of order": b"+250000,-45.5\n-250000,-60\n",
    "comments and blank rows": b"# by the roof\n\n868000000,-60\n,\n# edge\n868600000,-45.5\n",
    "a unit in the header": b"Frequency [kHz],Level [dBFS/Hz]\n868000,-60\n868600,-45.5\n",
    "units in the cells": b"f (kHz),level\n0.868 GHz,-60 dBFS\n868600000Hz,-45.5dB\n",
    "the level first": b"Level (dB),Frequency (MHz)\n-60,868\n-45.5,868.6\n",
    "a third column with a header": b"freq,level,margin\n868000000,-60,3\n868600000,-45.5,6\n",
}
