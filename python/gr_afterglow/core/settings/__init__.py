"""Each setting is declared once, here, as a field of a group.

Checks, signatures, setters and flags follow from the declarations when the package runs. The GRC
files, the type stubs and the tables in the docs are written from them by `scripts/generate`.
"""
