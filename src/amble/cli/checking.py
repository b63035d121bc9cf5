"""The check command: how far a fitted chain can be trusted."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from typer import Option

from amble import stats
from amble.base.errors import AmbleError, LimitError
from amble.cli.arguments import Format, How, Seed, Sources
from amble.cli.output import write_sections
from amble.cli.source import Source, reading_options
from amble.files.naming import node_names, state_names
from amble.files.reading import opened, read_paths
from amble.files.sources import files_of
from amble.files.tables.database import Database
from amble.markov.chain import Chain
from amble.markov.paths import Paths
from amble.markov.space import Labels
from amble.report.analysis import Analysis
from amble.report.sections import Section

_SHOWN_ROWS = 60
_MOST_GROUPS = 100
_THIN = 0.2


def check(
    sources: Sources,
    max_order: Annotated[int | None, Option(min=1, help="The highest order to compare.  [default: one above]")] = None,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Test whether groups differ. `file` groups by file.")
    ] = None,
    periods: Annotated[int | None, Option(min=2, help="Test whether so many periods, by step, differ.")] = None,
    against: Annotated[str | None, Option(metavar="SOURCE", help="Test the fit to this chain.")] = None,
    bootstrap: Annotated[
        int | None, Option(min=2, metavar="N", help="Intervals for the answers, from N resamples.")
    ] = None,
    confidence: Annotated[float, Option(help="The level of the intervals.")] = 0.95,
    seed: Seed = None,
    form: Format = "table",
    *,
    how: How,
) -> None:
    """Intervals for each transition, the choice of order, and tests."""
    with Database() as database:  # standard input can be read only once, and groups read it again
        files: Any = files_of(sources, database.scratch) if by else None
        source = Source(files or sources, how, keep_paths=True)
        chain, paths = source.chain, source.paths
        sections = {"transitions": _transitions(chain, confidence, form == "table")}
        if (paths is None or how.without) and (max_order or by or periods or against or bootstrap):
            raise AmbleError("Tests need the observations themselves, whole. Give their file, and leave out --without.")
        if paths is not None and not how.without:
            highest = min(max_order or chain.order + 1, int(paths.lengths.max()) - 1)
            tests = {f"order {n} against {n + 1}": stats.order_test(paths, n) for n in range(highest)}
            if by:
                groups = _groups(files, by, how)
                tests[f"same in {len(groups)} groups by {by}"] = stats.homogeneity_test(groups, chain.order)
            if periods:
                parts = stats.periods(paths, periods, chain.order)
                tests[f"same in {len(parts)} periods"] = stats.homogeneity_test(parts, chain.order)
            if against:
                tests[f"follows {against}"] = stats.fit_test(
                    _in_terms_of(given := Source([against], How()), paths), given.chain
                )
            sections |= {"orders": _orders(paths, max(highest, 1)), "tests": _tests(tests)}
            if bootstrap:
                sections["bootstrap"] = _resampled(source, paths, how, bootstrap, confidence, seed)
    write_sections(list(sections.values()), form, {name: section.as_records() for name, section in sections.items()})


def _transitions(chain: Chain[Any], confidence: float, shorten: bool) -> Section:
    estimates = stats.transitions(chain, confidence)
    sources, targets = (
        dict(zip(chain.space.nodes, node_names(chain.space))),
        dict(zip(chain.space.symbols, state_names(chain.space))),
    )
    text = f"Each probability with its standard error and {100 * confidence:g}% interval."
    if shorten and len(estimates) > _SHOWN_ROWS:
        text += f" Shown: the {_SHOWN_ROWS} most frequent of {len(estimates):,}."
        estimates = sorted(estimates, key=lambda estimate: -estimate.times)[:_SHOWN_ROWS]
    rows = [[sources[source], targets[target], *numbers] for source, target, *numbers in estimates]
    return Section("Transitions", text, ["from", "to", "count", *stats.Estimate._fields[3:]], rows)


def _orders(paths: Paths[Any], highest: int) -> Section:
    scores = stats.compare_orders(paths, highest)
    by_aic, by_bic = min(scores, key=lambda score: score.aic), min(scores, key=lambda score: score.bic)
    text = f"All scored on the same observations. AIC prefers order {by_aic.order}, and BIC order {by_bic.order}."
    return Section("Orders", text, stats.OrderScore._fields, scores)


def _tests(tests: dict[str, stats.ChiSquare]) -> Section:
    text = "Pearson's chi-square. A small p-value speaks against the lower order, the sameness or the given chain."
    text += " Where a test is rough, much of the data lies in rare cells." * any(t.thin > _THIN for t in tests.values())
    rows = [[name, test.statistic, test.df, test.p_value, test.thin > _THIN] for name, test in tests.items()]
    return Section("Tests", text, ["test", "statistic", "df", "p_value", "rough"], rows)


def _groups(files: list[Any], by: str, how: How) -> list[Paths[Any]]:
    options = reading_options(how)
    with opened(files, options) as reading:
        by_file = by == "file" and reading.plans[0].sheet.find(by) is None
        values = [] if by_file else reading.groups(by)
    if len(values) > _MOST_GROUPS:
        raise LimitError(f"The column {by!r} has {len(values):,} values, past the limit of {_MOST_GROUPS} groups.")
    parts = (
        [(file, options) for file in files] if by_file else [(files, replace(options, where=(by, x))) for x in values]
    )
    return [read_paths(source, quiet=True, **vars(settings)) for source, settings in parts]


def _in_terms_of(given: Source, paths: Paths[Any]) -> Paths[Any]:
    """The same paths, with the given chain's states in place of their names."""
    return Paths(Labels(list(map(given.state, paths.labels))), paths.codes, paths.offsets, paths.weights)


def _resampled(
    source: Source, paths: Paths[Any], how: How, resamples: int, confidence: float, seed: int | None
) -> Section:
    has_endings = bool(source.chain.endings.any()) and len(paths) > 1

    def answers(chain: Chain[Any]) -> dict[str, Any]:
        if not has_endings:
            return {f"long-run share of {state}": share for state, share in chain.stationary().items()}
        analysis = Analysis(chain)
        chances = analysis.absorption_from_start or {}
        return {f"ends at {name}": chance for name, chance in chances.items()} | {
            "steps": analysis.steps_from_start or np.inf
        }

    fitting = {"order": source.chain.order, "end": how.end, "censored": how.censored, "smoothing": source.smoothing}
    intervals = stats.bootstrap(paths, answers, resamples, confidence, seed, **fitting)
    text = f"{100 * confidence:g}% intervals from {resamples:,} resamples."
    return Section(
        "Bootstrap", text, ["answer", *stats.Interval._fields], [[name, *row] for name, row in intervals.items()]
    )
