"""The main job, on a bundled example."""

from importlib.resources import as_file, files

from amble.cli.arguments import How
from amble.cli.output import write_sections
from amble.cli.source import Source
from amble.report.analysis import Analysis
from amble.report.sections import Section
from amble.report.summary import summary

_VISITS = 2_000


def demo() -> None:
    """Read, analyse and simulate a bundled log of shop visits."""
    with as_file(files("amble.cli") / "shop_visits.csv") as path:
        print(f"A synthetic log of visits to a web shop. To repeat this: amble analyze {path} --end exit\n", flush=True)
        chain = Source([str(path)], How(end="exit")).chain
    visits = chain.simulate(None, _VISITS, rng=1)
    bought, exact = sum(visit[-1] == "buy" for visit in visits) / _VISITS, chain.absorption(exact=True)["buy"]
    examples = "\n".join(" > ".join(visit) for visit in visits[:5])
    text = (
        f"{examples}\nOf {_VISITS:,} such visits, {bought:.1%} buy. The exact chance is {exact}, or {float(exact):.1%}."
    )
    write_sections([*summary(Analysis(chain)), Section("Simulated visits", text)], "table")
