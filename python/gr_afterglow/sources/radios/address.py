"""Tells a radio's address from a path."""

RTL_TCP, SOAPY = "rtl_tcp:", "soapy:"


def is_radio(source: str | None) -> bool:
    return source is not None and source.lower().startswith((RTL_TCP, SOAPY))
