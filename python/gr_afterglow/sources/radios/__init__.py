"""Radios as sources: rtl_tcp and SoapySDR."""
