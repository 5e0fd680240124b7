"""A detector's classes, as people spell them."""

import re

from vos.errors import VosError

SYNONYMS = {
    "person": "people human man men woman women child children kid pedestrian",
    "bicycle": "bike cycle",
    "motorcycle": "motorbike moped scooter",
    "airplane": "aeroplane plane aircraft",
    "car": "automobile",
    "truck": "lorry lorries",
    "boat": "ship",
    "couch": "sofa",
    "tv": "television tvmonitor",
    "cell phone": "phone mobilephone smartphone",
    "sports ball": "ball football",
    "dining table": "table",
    "potted plant": "plant",
    "mouse": "mice",
    "knife": "knives",
    "cow": "cattle",
}


def class_named(word: object, classes: list[str]) -> str:
    """Letter case, separators and plurals do not count."""
    spellings = {_plain(name): name for name in classes}
    spellings = {other: name for name in classes for other in SYNONYMS.get(name, "").split()} | spellings
    plain = _plain(str(word))
    for form in (plain, plain.removesuffix("s"), plain.removesuffix("es")):
        if form in spellings:
            return spellings[form]
    raise VosError(
        f"seeder.category={word} is not a class of the detector: choose from {', '.join(sorted(classes))}. "
        "For any other kind of object, give photos of it to seeder=sps."
    )


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
