"""Frame rate and peak memory, beside stock SAM 2.1-tiny."""

from itertools import product

from benchmarks import stock
from benchmarks.accuracy import PRESETS
from benchmarks.common import Bench, Rows, seconds_a_frame, table


@table
def speed(bench: Bench) -> Rows:
    """Slow motion lets flow carry most masks, and fast limbs let it carry few, so there is a clip of each."""
    clips = {"Slow clip": bench.clip("bear", 300), "Fast clip": bench.clip("breakdance", 300)}
    yardstick, small = stock.seconds_a_frame(bench), stock.seconds_a_frame(bench, 512)

    def rate(seconds: float) -> str:
        return f"{1000 * seconds:.0f} ms, {yardstick / seconds:.1f}x"

    rows: Rows = [
        {"Setting": f"Stock SAM 2.1-tiny at {side} px", **dict.fromkeys(clips, rate(seconds))}
        for side, seconds in ((1024, yardstick), (512, small))
    ]
    objectness = {"`seeder=motion tracker=objectness`": {"seeder": "motion", "tracker": "objectness"}}
    for name, settings in (PRESETS | objectness).items():
        # These look at every frame, so their time does not depend on the motion.
        steady = name in objectness or settings["preset"] == "best"
        jobs = {label: bench.job(settings | {"input": clips[label]}) for label in list(clips)[: 2 - steady]}
        rates = {label: rate(seconds_a_frame(result)) for label, (result, _) in jobs.items()}
        rows.append({"Setting": name, **rates, "Peak GB": f"{max(usage.peak_gb for _, usage in jobs.values()):.2f}"})
    return rows


@table
def length_and_size(bench: Bench) -> Rows:
    rows = []
    lengths, sizes = [(300, (480, 854)), (3000, (480, 854))], [(96, (480, 854)), (96, (2160, 3840))]
    for preset, (frames, size) in [*product(["fast"], lengths + sizes), *product(["balanced"], sizes)]:
        result, usage = bench.job({"input": bench.clip("bear", frames, size), "preset": preset})
        whole, seeding = seconds_a_frame(result), seconds_a_frame(result, "seed")
        rows.append(
            {
                "Clip": f"{frames} frames, {size[1]}x{size[0]}" + f", `preset={preset}`" * (preset != "fast"),
                "ms a frame": round(1000 * whole),
                "Without seeding": round(1000 * (whole - seeding)),
                "Peak GB": f"{usage.peak_gb:.2f}",
            }
        )
    return rows
