"""Segment videos. `python infer.py --help` shows examples."""

from vos.cli import run

if __name__ == "__main__":
    run("infer")
