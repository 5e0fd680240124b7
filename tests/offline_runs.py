"""Reading back what the W&B client wrote."""

import json
import struct
from collections import defaultdict

from wandb.proto.wandb_internal_pb2 import Record

BLOCK, HEADER, WHOLE, LAST = 32768, 7, 1, 4


def records(path):
    """The file is a LevelDB log of protocol buffers."""
    stored, offset, pending = path.read_bytes(), HEADER, b""
    while offset + HEADER <= len(stored):
        if BLOCK - offset % BLOCK < HEADER:
            offset += BLOCK - offset % BLOCK
            continue
        _, length, kind = struct.unpack_from("<IHB", stored, offset)
        pending += stored[offset + HEADER : offset + HEADER + length]
        offset += HEADER + length
        if kind in (WHOLE, LAST):
            yield Record.FromString(pending)
            pending = b""


class OfflineRun:
    def __init__(self, path):
        self.folder, self.history, self.artifacts = path.parent, defaultdict(list), {}
        for record in records(path):
            if record.HasField("run"):
                self.id, self.group, self.resumes = record.run.run_id, record.run.run_group, record.run.resume
                self.config = {item.key: json.loads(item.value_json) for item in record.run.config.update}
            if record.HasField("exit"):
                self.exit_code = record.exit.exit_code
            if record.HasField("artifact"):
                self.artifacts |= {entry.path: entry.local_path for entry in record.artifact.manifest.contents}
            for item in record.history.item:
                self.history[item.key or ".".join(item.nested_key)].append(json.loads(item.value_json))

    def table(self, name):
        with open(self.artifacts[f"{name}.table.json"]) as file:  # noqa: PTH123
            return json.load(file)


def offline_runs(output):
    return [OfflineRun(path) for path in sorted(output.glob("wandb/offline-run-*/*.wandb"))]
