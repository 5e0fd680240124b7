"""What the page may ask. It names videos and frames, and never a file."""

import logging
from dataclasses import asdict, fields
from functools import lru_cache
from typing import Any

import numpy as np
from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException

from vos.errors import VosError, describe, require
from vos.fixes.editor import Editor, Progress
from vos.fixes.fix import DRAW, Fix, told
from vos.fixes.masks import StoredMasks
from vos.fixes.objects import Objects
from vos.fixes.run import Run
from vos.review.frames import Frames
from vos.review.guard import guard
from vos.review.pictures import jpeg, thumbnail, with_masks
from vos.review.timeline import Doubts, coloured, timeline
from vos.review.worker import Worker
from vos.video.base import DEFAULT_RATE

log = logging.getLogger(__name__)
Json = dict[str, Any]
FIX_KEYS = {field.name for field in fields(Fix)} - {"mask"}


class Review:
    """Each public method answers the request of its name."""

    def __init__(self, run: Run, doubts: Doubts) -> None:
        self._run, self._doubts, self._worker = run, doubts, Worker()
        self._frames = lru_cache(maxsize=2)(Frames)
        self._changed: set[str] = set()

    def videos(self) -> Json:
        records = self._run.folder.records()
        return {
            "run": self._run.path.resolve().name,
            "videos": [{"name": name, **one.summary()} for name, one in records.items()],
            "exports": self._run.origin.export_names(),
        }

    def video(self) -> Json:
        record, video = self._run.record(self._name()), self._masks().video
        seconds = float(video.time(len(video) - 1) - video.time(0))
        return {
            "size": video.full_size[::-1],
            "start": video.numbers.start,
            "stride": video.numbers.step,
            "rate": (len(video) - 1) / seconds if seconds > 0 else DEFAULT_RATE,
            "fixes": [fix | {"told": told(fix)} for fix in record.fixes],
            "exports": list(record.exports),
            "objects": list(map(coloured, record.objects)),
            **{key: getattr(record, key) for key in ("frames", "confidences", "cuts", "candidates")},
        }

    def timeline(self) -> Json:
        return timeline(self._run.record(self._name()), self._masks(), self._doubts)

    def frame(self) -> Response:
        masks, index = self._place()
        frame = self._frames(masks.video)[index]
        if "bare" in request.args:
            return _picture(jpeg(frame))
        return _picture(with_masks(frame, masks[index], request.args.get("label", type=int)))

    def candidate(self) -> Response:
        candidates, video = self._run.record(self._name()).candidates, self._masks().video
        position = request.args.get("position", -1, int)
        require(0 <= position < len(candidates), "There is no such candidate: reload the page.")
        box = np.multiply(candidates[position]["box"], video.size[0] / video.full_size[0])
        return _picture(thumbnail(video.frame(video.index_of(candidates[position]["frame"])), box))

    def object_at(self) -> Json:
        masks, index = self._place()
        row, column = np.clip([request.args.get(key, 0, int) for key in "yx"], 0, np.subtract(masks.video.full_size, 1))
        if not (label := int(masks[index][row, column])):
            return {"id": None}
        return {"id": Objects(self._run.record(self._name()), masks).holder(label, masks.video.number(index)).id}

    def job(self) -> Json:
        return asdict(self._worker.job)

    def prepare(self) -> Json:
        masks, index = self._place()
        self._worker.prepare(lambda: self._run.origin.prompter().encoding(masks.video, index))
        return {}

    def preview(self) -> Response:
        editor = Editor(self._run.origin, self._masks(), self._run.record(self._name()), _fix())
        require(editor.fix.kind == DRAW, "Only a drawing has a preview: click on the frame.")
        tracked, labels = self._worker.answer(editor.drawn)
        return _picture(with_masks(self._frames(editor.video)[editor.index], labels, tracked.label))

    def fix(self) -> Json:
        name, fix = self._name(), _fix()

        def apply(progress: Progress) -> Json:
            entry = self._run.apply(fix, name, progress, exports=False)
            self._changed.add(name)
            return {"told": told(entry), "object": entry["result"]}

        return self._start(apply)

    def undo(self) -> Json:
        name = self._name()

        def take_back(progress: Progress) -> Json:
            entry = self._run.undo(name, exports=False)
            self._changed.add(name)
            return {"told": f"Undone: {told(entry)}", "object": entry["object"]}

        return self._start(take_back)

    def export(self) -> Json:
        names, known = _body().get("names", []), self._run.origin.export_names()
        require(isinstance(names, list) and all(name in known for name in names), f"Choose from {', '.join(known)}.")
        videos = None if _body().get("everywhere") else [self._name()]
        own = self._run.record(self._name()).exports
        settings = {name: own.get(name, {}) for name in names}

        def write(progress: Progress) -> Json:
            self._run.write(self._run.origin.exports(settings), videos, progress)
            return {"told": f"The exports are in {self._run.path.resolve()}"}

        return self._start(write)

    def cancel(self) -> Json:
        self._worker.job.cancelled = True
        return {}

    def close(self) -> None:
        """Call off what is under way, and bring the exports and scores of what was fixed up to date."""
        self._worker.close()
        if self._changed:
            log.info("Bringing exports and scores up to date. Ctrl-C leaves that to `vos export`.")
            self._run.write({}, sorted(self._changed))

    def _start(self, work: Any) -> Json:
        self._worker.start(work)
        return {}

    def _name(self) -> str:
        return self._run.pick(request.args.get("video"))

    def _masks(self) -> StoredMasks:
        return self._run.masks(self._name())

    def _place(self) -> tuple[StoredMasks, int]:
        masks = self._masks()
        return masks, masks.video.index_of(request.args.get("frame", -1, int))


def _body() -> Json:
    return request.json if isinstance(request.json, dict) else abort(400, "Send a JSON object.")


def _fix() -> Fix:
    require(_body().keys() <= FIX_KEYS, f"A fix from the page takes only {', '.join(sorted(FIX_KEYS))}.")
    return Fix(**_body())


def _picture(data: bytes) -> Response:
    return Response(data, mimetype="image/jpeg")


def _refusal(error: Exception) -> tuple[Json, int]:
    if isinstance(error, HTTPException):
        return {"error": error.description}, error.code or 500
    log.debug("", exc_info=error)
    return {"error": describe(error)}, 400 if isinstance(error, VosError) else 500


def make_app(review: Review, token: str) -> Flask:
    app = Flask(__name__, static_folder="page", static_url_path=f"/{token}/page")
    app.config["MAX_CONTENT_LENGTH"] = 1 << 16
    guard(app, token)
    app.register_error_handler(Exception, _refusal)
    app.add_url_rule(f"/{token}/", "page", lambda: app.send_static_file("index.html"))
    reading = review.videos, review.video, review.timeline, review.frame, review.candidate, review.object_at, review.job
    acting = review.prepare, review.preview, review.fix, review.undo, review.export, review.cancel
    for method, answers in (("GET", reading), ("POST", acting)):
        for answer in answers:
            app.add_url_rule(f"/{token}/{answer.__name__}", view_func=answer, methods=[method])
    return app
