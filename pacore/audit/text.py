"""An audit and its backtests in words."""

from collections.abc import Callable, Iterable

from pacore.audit.backtests import Backtest
from pacore.audit.findings import Audit, Finding
from pacore.display import describe
from pacore.wording import at_most, percent_at_most, percent_complement, table

Table = tuple[list[str], list[list[str]]]


def audit_table(audit: Audit, samples: str = "samples", title: Callable[[str], str] = str) -> Table:
    mark = "" if audit.exact else "≤ "

    def gain(value: float, mark: str) -> str:
        return f"{mark}{at_most(value)}" if value else "0"

    def row(rule: str, finding: Finding) -> list[str]:
        return [
            title(rule),
            str(finding.unstable),
            gain(finding.mean_gain, mark),
            gain(finding.largest_gain, mark),
            "-" if finding.risk is None else f"≤ {percent_at_most(finding.risk)}",
            "-" if finding.gain_bound is None else gain(finding.gain_bound, "≤ "),
        ]

    seen = f"Gain above {audit.tolerance:g}" if audit.tolerance else f"{samples.capitalize()} with any gain"
    level = f"Future gain ({percent_complement(audit.gain_risk)})"
    header = ["Rule", seen, "Mean gain", "Largest gain", "Future rate", level]
    return header, [row(*item) for item in audit.rules.items()]


def audit_notes(audit: Audit, samples: str = "samples", when: str = "") -> list[str]:
    bounded = [each for each in audit.rules.values() if each.risk is not None]
    said = [
        f"The last two columns bound future {samples} like these{when}: that rate, and the gain in "
        f"{percent_complement(audit.gain_risk)} of them.",
        f"They hold together with {percent_complement(audit.beta)} confidence, apart from any certificate's.",
    ]
    if len(bounded) < len(audit.rules):
        said.append("A rule that may owe something to these data gets no such bounds.")
    if any(each.gain_bound is None for each in bounded):
        said.append(f"Where a rate has no gain beside it, there are too few independent {samples} for one.")
    if not audit.exact:
        said.append(
            "Groups were not searched one by one, so gains marked ≤ and the higher counts are bounds."
        )
    return said


def backtest_table(tests: Iterable[Backtest]) -> Table:
    rows = [
        [
            each.name,
            f"{each.fitted:,}",
            at_most(each.tolerance),
            str(each.tested),
            each.tested.percent(2),
            percent_at_most(each.risk),
            _verdict(each),
        ]
        for each in tests
    ]
    return ["Backtest", "Fitted on", "Tolerance", "Exceeded in", "Rate", "Bound", ""], rows


def _verdict(test: Backtest) -> str:
    if test.broken:
        return "BROKEN"
    if test.risk >= 1:
        return "-"
    return "held" if test.rate <= test.risk else "not refuted"


@describe.register
def _audit(audit: Audit) -> str:
    return "\n\n".join([table(*audit_table(audit)), "\n".join(audit_notes(audit))])
