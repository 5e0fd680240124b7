"""Pretrain the objectness network. `python train.py --help` shows examples."""

from vos.cli import run

if __name__ == "__main__":
    run("train")
