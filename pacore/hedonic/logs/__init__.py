"""Certificates from logs of past meetings."""
