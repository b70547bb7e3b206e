"""Feeds a log from a stream or a sweep."""
