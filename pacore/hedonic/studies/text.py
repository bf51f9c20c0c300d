"""Simulated runs, in words."""

from pacore.display import describe
from pacore.hedonic.studies.results import Simulation, Study
from pacore.wording import at_most, percent_complement, printable, table


def headline(study: Study) -> str:
    first = study.runs[0].settings
    regrets = ", ".join(f"{regret:,.1f} for {name}" for name, regret in study.median_regrets().items())
    kind = "Nash regret" if len(study.runs) == len(study.by_method()) else "median Nash regret"
    setting = f"{len(first.agents)} agents and {first.feedback} feedback"
    return f"In simulation, with {setting}, the {kind} was {regrets}."


def summary(study: Study) -> tuple[list[str], list[list[str]]]:
    """A header, and one row per run."""
    header = ["Learner", "Seed", "Rounds", "Regret", "Output's gap", "Final gap", "Certified gap"]
    return header, [
        [
            run.method,
            str(run.settings.seed),
            f"{run.rounds:,}",
            f"{run.regret:,.1f}",
            *(at_most(gap) for gap in (run.output.gap, run.final.gap, run.certificate.gap_bound)),
        ]
        for run in study.runs
    ]


def notes(study: Study) -> list[str]:
    confidence = percent_complement(study.runs[0].settings.delta)
    notes = [
        "The output's and the final gap are verified against the true means. The certified gap is the "
        f"bound, at {confidence} confidence, that the data alone give for the best partition found."
    ]
    for name, runs in study.by_method().items():
        rounds = sum(run.rounds for run in runs)
        if cycles := sum(run.cycles for run in runs):
            notes.append(f"The dynamics of {name} cycled in {cycles:,} of {rounds:,} rounds.")
        if cuts := sum(run.cut_short for run in runs):
            notes.append(f"The dynamics of {name} hit their step limit in {cuts:,} of {rounds:,} rounds.")
        if (target := runs[0].settings.epsilon) is not None:
            met = sum(run.certificate.certified for run in runs)
            notes.append(f"{name} certified a gap of at most {target:g} in {met} of {len(runs)} runs.")
        if empty := sum(not run.certificate.informative for run in runs):
            notes.append(
                f"In {empty} of {len(runs)} runs of {name} the certified gap is hardly below the trivial "
                "bound, which needs no data. More rounds would help, and explore certifies soonest."
            )
    return notes


@describe.register
def _study(study: Study) -> str:
    return "\n".join([printable(headline(study)), table(*summary(study)), "", *map(printable, notes(study))])


@describe.register
def _simulation(run: Simulation) -> str:
    return _study(Study((run,)))
