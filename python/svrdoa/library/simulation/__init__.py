"""Simulated sources on an array that may have faults."""
