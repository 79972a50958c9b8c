"""Which targets each selection can reach, how near it comes to the rest, and with what."""

import dataclasses
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from pipeline.options import words
from pipeline.puzzles.examples import MAX_SHOWN_IN_FULL
from pipeline.puzzles.numbers.rules import (
    Operators,
    Rules,
    max_peak_option,
    operators_option,
    rule_option,
)
from pipeline.puzzles.numbers.searches import general_costs
from pipeline.puzzles.numbers.searches.base import (
    TILES,
    WEIGHT,
    NumbersSearch,
    solved_text,
    space_text,
)
from pipeline.puzzles.numbers.selections import (
    MAX_TARGET,
    MAX_TILES,
    STANDARD_DECK,
    TARGETS,
    read_deck,
    tiles_text,
)
from pipeline.search import Batch, Column, Estimate, Findings, Results, Table
from pipeline.tables import labels
from pipeline.wording import percent

REACH = Table(
    "reach",
    "A row for each selection and target.",
    (
        TILES,
        Column("large", "int32", "how many of the tiles are over 10"),
        WEIGHT,
        Column("target", "int64", "the number to make", "dictionary"),
        Column(
            "closest", "int64", "the reachable value nearest it, the lower on a tie", "dictionary"
        ),
        Column("distance", "int64", "how far that is from the target: 0 is a solution"),
        Column("tiles_used", "int32", "the fewest tiles that make `closest`", "dictionary"),
        Column("expression", "string", "an expression that makes `closest` with that many"),
    ),
)

_ROW_SECONDS, _ROW_BYTES = 2e-7, 6
_BATCH_ROWS, _BATCH_SECONDS = 2**17, 0.2
_SHARD_SECONDS = 10
_MAX_TILES_PREDICTED, _MAX_TARGET_PREDICTED, _MAX_ERROR = 6, 999, 5

EASY, _COUNTDOWN, OUT_OF_REACH = 1.5, 3.74, 5.5
"""The `hardness` of a target of 24, of 100-999, and of targets that leave nothing unsearched."""

# By the number of tiles, the seconds at each of those.
_WHOLE_SECONDS = {
    4: (1e-5, 1e-5, 1e-5),
    5: (1e-5, 2e-5, 4e-5),
    6: (2e-5, 6e-5, 2e-4),
    7: (2e-5, 8e-5, 2e-3),
    8: (1e-4, 1.5e-4, 3e-2),
}
_FRACTION_SECONDS = {
    4: (1e-5, 2e-5, 2e-5),
    5: (3e-5, 3e-4, 3e-4),
    6: (1e-4, 4e-3, 5e-3),
    7: (3e-4, 1.3e-2, 0.15),
    8: (6e-4, 3e-2, 3.0),
}
_FEW_TILES_SECONDS = 5e-6
_EVEN_CUTS_SHARE = 0.07
_MAX_TILES_SEARCHED_WHOLE = 6
"""With more, a search may end in the middle of a size, once it has made every target."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class Reach(NumbersSearch):
    """For each selection and target, find the closest value and a shortest expression for it.

    With no options this is the whole game: 13,243 selections against the targets 100-999.

        sweep numbers reach --large 2 --targets 100-999
        sweep numbers reach --deck 1-13x4 --count 4 --target 24 --use-all --fractions
        sweep numbers reach --deck 0-9x4 --count 4 --target 10 --use-all --zero
        sweep numbers reach --large 4 --operators "+ - * pow" --max-peak 9999
    """

    name = "numbers reach"
    _max_tiles = MAX_TILES
    _warm_ups: ClassVar = tuple(
        {"tiles": "1 2"} | on
        for on in (
            *({}, {"fractions": True}, {"zero": True}),
            *({"max_peak": 9}, {"max_peak": 9, "fractions": True}),
        )
    )

    fractions: bool = rule_option("fractions")
    zero: bool = rule_option("zero")
    operators: Operators = operators_option()
    max_peak: int | None = max_peak_option()

    @property
    def revision(self) -> int:  # type: ignore[override]
        """Revision 2 chooses other expressions, but only where it ends a search early."""
        return 2 if self._most_tiles > _MAX_TILES_SEARCHED_WHOLE else 1

    def check(self) -> None:
        super().check()
        if not self._rules.can_regroup:
            tiles = map(int, words(self.tiles)) if self.tiles else read_deck(self.deck, 0)
            general_costs.check_size(self._most_tiles, max(tiles), self._rules)

    def tables(self) -> Sequence[Table]:
        return [REACH]

    def estimate(self) -> Estimate:
        games = self._selection_count * self._target_count
        seconds = self._seconds(self._hardness)
        is_known = self._is_time_known()
        return Estimate(
            size=games,
            unit="games",
            rows=games,
            bytes=games * _ROW_BYTES,
            seconds=seconds,
            seconds_known=is_known,
            min_shards=1 if is_known else math.ceil(seconds / _SHARD_SECONDS),
        )

    def scan(self, shard: range) -> Iterator[Batch | Counter[str]]:
        targets, solver = self._targets, self._solver()
        in_time = int(_BATCH_SECONDS * self._selection_count / self._seconds(OUT_OF_REACH))
        batch_size = max(1, min(_BATCH_ROWS // len(targets) + 1, in_time, len(shard)))
        # Every batch begins these two columns alike, so all share one copy.
        indexes = _repeated(np.arange(batch_size, dtype=np.int32), len(targets))
        all_targets = np.tile(targets, batch_size)
        for group, games in self._in_batches(shard, batch_size, solver.solve):
            if not group:  # A long search has paused, so that a stop can be seen.
                yield Counter()
                continue
            names = [tiles_text(selection.tiles) for selection in group]
            weights = np.array([selection.weight for selection in group])
            yield REACH.batch(
                tiles=labels(indexes[: len(games.distance)], names),
                large=_repeated(games.large, len(targets)),
                weight=_repeated(weights, len(targets)),
                target=all_targets[: len(games.distance)],
                closest=games.closest,
                distance=games.distance,
                tiles_used=games.tiles_used,
                expression=solver.render(games),
            )
            yield _tally(games.solved, weights, len(targets))

    def findings(self, results: Results) -> Findings:
        games, tally = results.rows["reach"], results.tally
        return {
            "selections": games // self._target_count,
            "targets": self._target_count,
            "games": games,
            "solved": tally["solved"],
            "weighted_games": tally["weighted_games"],
            "weighted_solved": tally["weighted_solved"],
            "perfect_selections": tally["perfect_selections"],
            "answers": results.head("reach", games) if games <= MAX_SHOWN_IN_FULL else [],
        }

    def describe(self, findings: Findings) -> Iterator[str]:
        yield from map(describe_game, findings["answers"])
        yield f"{solved_text(findings)}: {space_text(findings)}."
        if findings["weighted_games"] != findings["games"]:
            chance = percent(findings["weighted_solved"] / findings["weighted_games"])
            yield f"Weighted by the deal, the chance is {chance}."
        if findings["selections"] > 1 and findings["targets"] > 1:
            yield f"Selections that reach every target: {findings['perfect_selections']:,}."

    def _solver(self) -> Any:
        if self._rules.can_regroup:
            from pipeline.puzzles.numbers.kernels.reach import ReachSolver

            return ReachSolver(self._targets, self._rules)
        from pipeline.puzzles.numbers.kernels.general import GeneralSolver

        return GeneralSolver(self._targets, self._rules)

    @property
    def _most_tiles(self) -> int:
        return max(size for size, _ in self._selections.sizes)

    @property
    def _hardness(self) -> float:
        # A target of 0 is looked for only after all else.
        greatest = int(self._targets[-1]) if self._targets[0] else MAX_TARGET
        return hardness(greatest, self._target_count)

    def _seconds(self, hardness: float) -> float:
        return sum(
            selections
            * (selection_seconds(size, self._rules, hardness) + self._target_count * _ROW_SECONDS)
            for size, selections in self._selections.sizes
        )

    def _is_time_known(self) -> bool:
        least, most = self._seconds(EASY), self._seconds(OUT_OF_REACH)
        if most < _SHARD_SECONDS:
            return True
        are_few = self._most_tiles <= _MAX_TILES_PREDICTED
        if not self._rules.can_regroup:
            # Otherwise searches often end early, after a share of the work that can't be foreseen.
            is_hard = self._hardness >= hardness(TARGETS[-1], len(TARGETS))
            return are_few and is_hard and not (self._rules.extras or self.fractions)
        if self.tiles or self.deck != STANDARD_DECK:
            # Other tiles find other targets hard, and make sets of other sizes.
            return are_few and most < _MAX_ERROR * least
        # With fractions, the few selections that miss a target cost as much as all the rest.
        few_miss = self._targets[-1] > _MAX_TARGET_PREDICTED and self._hardness < OUT_OF_REACH
        return are_few or not (self.fractions and few_miss)


def describe_game(game: Findings) -> str:
    if game["distance"] < 0:
        return f"{game['tiles']}:  no expression is legal, so {game['target']} can't be made"
    away = f"  ({game['distance']:,} from {game['target']})" if game["distance"] else ""
    return f"{game['tiles']}:  {game['expression']} = {game['closest']}{away}"


def _repeated(values: NDArray[Any], times: int) -> NDArray[Any]:
    """As `np.repeat`, which copies one item at a time."""
    rows = np.empty((len(values), times), values.dtype)
    rows[:] = values[:, np.newaxis]
    return rows.reshape(-1)


def _tally(solved: NDArray[Any], weights: NDArray[Any], targets: int) -> Counter[str]:
    exact_weights = weights.astype(object)  # Their sums can pass 2^63.
    return Counter(
        solved=int(solved.sum()),
        weighted_games=exact_weights.sum() * targets,
        weighted_solved=exact_weights @ solved.astype(object),
        perfect_selections=int((solved == targets).sum()),
    )


def hardness(max_target: int, targets: int) -> float:
    return math.log10(max_target + 1) + math.log10(targets) / 4


def selection_seconds(tiles: int, rules: Rules, hardness: float) -> float:
    if not rules.can_regroup:
        return general_costs.selection_seconds(tiles, rules)
    seconds = (_FRACTION_SECONDS if rules.fractions else _WHOLE_SECONDS).get(tiles)
    if seconds is None:
        return _FEW_TILES_SECONDS
    usual = math.exp(np.interp(hardness, (EASY, _COUNTDOWN, OUT_OF_REACH), np.log(seconds)))
    if not rules.use_all or (tiles > _MAX_TILES_SEARCHED_WHOLE and not rules.fractions):
        return usual
    # No smaller size can end the search. With fractions, the first cuts of the last size can.
    return max(usual, seconds[-1] * (_EVEN_CUTS_SHARE if rules.fractions else 0.7))
