"""Completes the diagnostics once the program has run. findings.py is the way in.

In come the diagnostics of the build and of the runtime, with the translated units. Out go the same
diagnostics with their cures as edits, one for each fault, less those that a comment turns off.
"""
