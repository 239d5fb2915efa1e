"""Starts a program as slowly as a Flask application starts: python3 slow.py LOG PROGRAM [ARGUMENT...]

It imports what such an application would, adds a line to LOG, and becomes the program.
"""
import os
import sys

import cryptography.hazmat.primitives.asymmetric.ed25519
import flask

with open(sys.argv[1], "a", encoding="utf-8") as log:
    log.write("started\n")
os.execvp(sys.argv[2], sys.argv[2:])
