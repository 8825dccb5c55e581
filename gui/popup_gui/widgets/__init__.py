"""Painted controls that know nothing of requests."""
