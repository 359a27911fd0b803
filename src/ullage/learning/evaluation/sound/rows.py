"""The rows of each section of `ullage evaluate`: which recordings, in which cases, by which measure."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from ullage.learning.datasets.labelled_pours import ROUNDED
from ullage.learning.evaluation.sound import outcomes
from ullage.learning.evaluation.sound.bench import Row
from ullage.learning.evaluation.sound.cases import ADD_TARGET, LEVEL_TARGETS, NOISE_RATIOS_DB
from ullage.learning.evaluation.sound.sources import Source

Wanted = Callable[[Source], bool]

# A square tub, whose thin, flat walls give and so raise its pitch.
_NOT_ROUND = "container_14"
_UNTOUCHED = ("untouched",)
_MACHINES = ("pump", "motor", "appliance")
_DRIVEN_TO_TARGET = partial(outcomes.stops_for, "target", driven=True)


def _measured(*kinds: str, uses: tuple[str, ...] = ("unseen",)) -> Wanted:
    return lambda source: source.kind in kinds and source.use in uses and source.is_measured


def _any(kind: str, use: str = "unseen") -> Wanted:
    return lambda source: source.kind == kind and source.use == use


def _only(wanted: Wanted, also: Wanted) -> Wanted:
    return lambda source: wanted(source) and also(source)


def _into(container_id: str) -> Wanted:
    return lambda source: source.group == container_id


def _water(water: str) -> Wanted:
    return lambda source: source.pour.clip.water == water


def _error(
    name: str,
    wanted: Wanted,
    *,
    case: str = "untouched",
    part: str = "second half",
    label: str = "measured",
    goal: str = "",
) -> Row:
    return Row(name, wanted, (case,), partial(outcomes.level_error, part=part, label=label), "mm", goal=goal)


def _share(
    name: str,
    wanted: Wanted,
    cases: tuple[str, ...],
    measure: Callable[[outcomes.Outcome], list[float]],
    goal: str = "",
) -> Row:
    return Row(name, wanted, cases, measure, "%", goal=goal)


def _on_target(name: str, *cases: str, goal: str = "") -> Row:
    return _share(f"{name}: on target", _CUPS, cases, outcomes.on_target, goal)


def _cup_taken(name: str, *, driven: bool) -> list[Row]:
    time_s = partial(outcomes.stop_after_end_s, driven=driven)
    says_target = partial(outcomes.says_target_after_end, driven=driven)
    return [
        Row(f"{name}: time to the stop, nine in ten", _CUPS, ("cup taken",), time_s, "s", 0.9, "1.2 s"),
        _share('... says "target"', _CUPS, ("cup taken",), says_target, "0 %"),
    ]


_CUPS, _BOTTLES = _measured("cup"), _measured("bottle")
_STRAIGHT_CUPS = _only(_CUPS, lambda source: source.group != ROUNDED)
_FIRST_LEVEL = Row("", _CUPS, ("any start",), outcomes.first_good_level_s, "s")
_STOP_ERROR = Row("Where the stop lands, every stop counted", _CUPS, _UNTOUCHED, outcomes.stop_error_mm, "mm")
_FALSE_TARGET = _share(
    'Says "target" more than 15 mm from it',
    _measured("cup", "bottle"),
    _UNTOUCHED,
    outcomes.false_target,
    "1 %",
)


def _bowls(source: Source) -> bool:
    # Every bowl is in the train split, and none has a measured level.
    return source.kind == "bowl"


TAPS = [
    _share(
        "Tap pours that fall steadily and end low",
        _any("tap"),
        _UNTOUCHED,
        outcomes.falls_steadily_and_ends_low,
        "90 %",
    )
]

TARGETS = [
    _error("Live level, second half", _CUPS, goal="3 mm"),
    replace(_STOP_ERROR, goal="3 mm"),
    _FALSE_TARGET,
    replace(_FIRST_LEVEL, name="First level within 10 mm: median", quantile=0.5, goal="0.3 s"),
    replace(_FIRST_LEVEL, name="First level within 10 mm: nine in ten", quantile=0.9, goal="0.7 s"),
    _share(
        "Under the limit on blind flow, from empty: reaches the target",
        _any("cup"),
        ("from empty",),
        _DRIVEN_TO_TARGET,
        "90 %",
    ),
    _share("... a top-up", _CUPS, ("top-up",), _DRIVEN_TO_TARGET),
    _share("... beside a machine", _CUPS, _MACHINES, _DRIVEN_TO_TARGET),
    _on_target("Top-up from 32 mm", "top-up", goal="90 %"),
    _on_target("A machine as loud as the pour", *_MACHINES, goal="90 %"),
    _on_target("... a pump", "pump"),
    _on_target("... a wavering motor", "motor"),
    _on_target("... an appliance", "appliance"),
    _on_target("One bad channel", "junk", "clicks", "playback", goal="90 %"),
    _on_target("... junk", "junk"),
    _on_target("... clicks", "clicks"),
    _on_target("... playback", "playback"),
    Row(
        "The flow ends in noise: the level moves, nine in ten",
        _CUPS,
        ("flow ends",),
        outcomes.moves_after_end_mm,
        "mm",
        quantile=0.9,
        goal="4 mm",
    ),
    Row(
        "The flow ends in noise: a pour is still reported, nine in ten",
        _CUPS,
        ("flow ends",),
        outcomes.pouring_after_end_s,
        "s",
        quantile=0.9,
        goal="0.7 s",
    ),
    *_cup_taken("A valve's cup is taken away", driven=True),
    *_cup_taken("The same, with a rule that drives no flow", driven=False),
    _error("A bottle's first half", _BOTTLES, part="first half", goal="8 mm"),
    _share("Bottle pours ever read 30 mm too full", _BOTTLES, _UNTOUCHED, outcomes.far_too_full, "5 %"),
    _share(
        "No container: a pour is reported", _any("no container"), _UNTOUCHED, outcomes.reports_a_pour, "2 %"
    ),
    _share("... with a level", _any("no container"), _UNTOUCHED, outcomes.reports_a_level),
    *TAPS,
    _share(
        "Any cup to 80 %: within 5 points",
        _STRAIGHT_CUPS,
        ("starts empty",),
        outcomes.fills_within_5_points,
        "90 %",
    ),
    _share("... with a known flow", _STRAIGHT_CUPS, ("known flow",), outcomes.fills_within_5_points, "90 %"),
    _share("... a bottle, with a known flow", _BOTTLES, ("known flow",), outcomes.fills_within_5_points),
    _share(
        "Add 150 mL, known flow: within 3 %", _STRAIGHT_CUPS, ("known flow",), outcomes.adds_within_3_percent
    ),
    Row(
        "Add 150 mL, known flow: error",
        _STRAIGHT_CUPS,
        ("known flow",),
        partial(outcomes.stop_error_ml, target=ADD_TARGET),
        "mL",
        goal="4.5 mL",
    ),
    _share("Wide bowls: a level is given", _bowls, _UNTOUCHED, outcomes.level_is_given),
    Row("Wide bowls: the range's width", _bowls, _UNTOUCHED, outcomes.range_width, "mm"),
    _share(
        "Wide bowls: the range misses the assumed level by 15 mm", _bowls, _UNTOUCHED, outcomes.sure_and_wrong
    ),
]

STOPS = [
    _STOP_ERROR,
    Row("... in millilitres", _STRAIGHT_CUPS, _UNTOUCHED, outcomes.stop_error_ml, "mL"),
    *(
        Row(
            f"... at {target.value} mm",
            _CUPS,
            _UNTOUCHED,
            partial(outcomes.stop_error_mm, target=target),
            "mm",
        )
        for target in LEVEL_TARGETS
    ),
    replace(_STOP_ERROR, name="... in bottles", wanted=_BOTTLES),
    _share("On target", _CUPS, _UNTOUCHED, outcomes.on_target),
    _FALSE_TARGET,
    *(
        _share(f"Ends as {reason}", _CUPS, _UNTOUCHED, partial(outcomes.stops_for, reason))
        for reason in ("target", "past", "brim", "unsure", "no_pour", "never")
    ),
    _share(
        "Cups with no measured level: ends as target",
        _only(_any("cup"), lambda source: not source.is_measured),
        _UNTOUCHED,
        partial(outcomes.stops_for, "target"),
    ),
]

ROBUSTNESS = [
    _error("Untouched", _CUPS),
    _error("A pause of 3 s is put in", _CUPS, case="paused"),
    _error("Cut at both ends", _CUPS, case="cut"),
    *(_error(f"Noise {db} dB under the pour", _CUPS, case=f"noise {db} dB") for db in NOISE_RATIOS_DB),
]

QUANTITIES = [
    Row(name, wanted, _UNTOUCHED, partial(outcomes.quantity_error, quantity), unit, quantity=quantity)
    for name, wanted, quantity, unit in [
        ("Rise", _CUPS, "rise_mm_per_s", "mm/s"),
        ("Time until 20 mm", _CUPS, "time_until_s", "s"),
        ("Mouth", _CUPS, "mouth_mm", "mm"),
        ("Poured", _STRAIGHT_CUPS, "poured_ml", "mL"),
    ]
]

WILD = Row("Wild pours", _any("wild"), _UNTOUCHED, outcomes.level_is_given, "%")


def levels(sources: Sequence[Source]) -> list[Row]:
    """List the rows of the level's error: by kind of container, by label, and for each cup of `sources`."""
    cup_ids = sorted({source.group for source in filter(_CUPS, sources)})
    return [
        _error("Cups, second half", _CUPS),
        _error("Cups, whole pour", _CUPS, part="whole"),
        _error("Bottles, second half", _BOTTLES),
        _error("Bottles, whole pour", _BOTTLES, part="whole"),
        _error("Cups, assumed levels, whole pour", _any("cup"), label="assumed", part="whole"),
        _error("Seen cups, second half", _measured("cup", uses=("seen",))),
        *(
            _share(
                f"Cups, second half: under {mm} mm",
                _CUPS,
                _UNTOUCHED,
                partial(outcomes.level_error_under, mm),
            )
            for mm in (2, 5, 10)
        ),
        *(
            _error(f"{water.title()} water, second half", _only(_CUPS, _water(water)))
            for water in ("cold", "hot")
        ),
        *(_error(f"{name}, second half", _only(_CUPS, _into(name))) for name in cup_ids),
    ]


def folded() -> list[Row]:
    """List the rows of cross-validation over the train containers."""
    cups, bottles = (_measured(kind, uses=("train", "seen")) for kind in ("cup", "bottle"))
    round_cups = _only(cups, lambda source: source.group != _NOT_ROUND)
    return [
        _error("Cups, second half", cups),
        _error("Round cups, second half", round_cups),
        _error("... cold water", _only(round_cups, _water("cold"))),
        _error("... hot water", _only(round_cups, _water("hot"))),
        _error("Cups, whole pour", cups, part="whole"),
        _error("Bottles, first half", bottles, part="first half"),
        _error("Bottles, second half", bottles),
        replace(_STOP_ERROR, wanted=cups),
        _share("On target", cups, _UNTOUCHED, outcomes.on_target),
        replace(_FALSE_TARGET, wanted=_measured("cup", "bottle", uses=("train", "seen"))),
    ]
