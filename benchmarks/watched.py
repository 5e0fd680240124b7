"""`infer.py`, with the time that the default networks take on a CPU as a stage of its own."""

from vos.cli import run
from vos.cli.launch import prepare_process
from vos.timing import stage

if __name__ == "__main__":
    prepare_process()
    from vos.sam.memory import Recall
    from vos.sam.model import Sam
    from vos.seeding.instances import Detector

    for owner, methods in ((Sam, "encode decode"), (Recall, "seed read remember"), (Detector, "__call__")):
        for name in methods.split():
            setattr(owner, name, stage("networks")(getattr(owner, name)))
    run("infer")
