"""An energy certificate as text: a few lines for a board, and the tables behind them."""

from pacore.audit.text import backtest_table
from pacore.certificates import text as general
from pacore.display import describe
from pacore.energy.certificate import details, future
from pacore.energy.certificate.past import Past
from pacore.energy.certificate.rules import FITTED
from pacore.energy.certificate.saved import EnergyCertificate
from pacore.energy.tariffs import Admission
from pacore.energy.wording import counted
from pacore.wording import printable, table


@describe.register
def in_brief(c: EnergyCertificate) -> str:
    """The verdict leads. Whoever asked for a fitted rule asked for its promise, so then that does."""
    past = Past.of(c)
    if past is not None and c.rule not in FITTED:
        parts = [[past.verdict()], _listed("What the readings prove:", past.findings()), _admitting(past)]
        if past.horizon.shared_kwh:
            parts.append(_listed(f"{promise_title(past)}:", [future.headline(c), *future.remarks(c)]))
        return _joined(parts)
    parts = [[future.headline(c)], future.remarks(c)]
    if past is not None:
        parts.append(_listed("What the readings prove:", [past.verdict(), *past.findings()]))
        parts.append(_admitting(past))
    if c.shares.any():
        parts.append([table(*details.shares_table(c)), general.ROUNDED])
    return _joined(parts)


def in_detail(certificate: EnergyCertificate) -> str:
    """The certificate's text with all its tables: the rules, the members, the audit and the backtests.

    >>> from pacore import energy
    >>> data = energy.synthetic_community(members=4, days=30)
    >>> found = energy.certify(energy.community(data.load, data.pv, 0.30, 0.07, times=data.times))
    >>> "Backtest" in energy.in_detail(found)
    True
    """
    c, past = certificate, Past.of(certificate)
    parts, most = [[in_brief(c)]], "The group that gains most"
    if past is not None:
        each = "" if len(past.horizon.parts) == 1 else f" in one {past.horizon.span}"
        parts += [
            [
                f"What a group would have gained by leaving{each}, {past.dates}:",
                table(*details.horizon_table(past)),
            ],
            _listed(
                f"{most}{'' if past.horizon.exact else ', of those found'}:", details.horizon_groups(past)
            ),
        ]
    span = f"over {counted(c.sample_count, c.market.period)}" if past is None else past.dates
    parts.append([f"What each member saves under each rule, {span}:", table(*details.earnings_table(c))])
    if past is not None:
        title = f"Who is paid furthest below what she adds ({past.title(past.judged)}):"
        parts.append([title, table(*details.worth_table(past)), details.worth_note(past)])
    if c.admission is not None:
        parts.append([f"{admission_title(c.admission)}:", table(*details.admission_table(c.admission))])
    if c.audit.rules:
        period = c.market.period
        parts += [
            [
                f"What a group would gain by leaving for one {period}:",
                table(*details.audit_table(c)),
                *details.audit_notes(c),
            ],
            _listed(
                f"{most} in one {period}{'' if c.audit.exact else ', of those found'}:",
                details.audit_groups(c),
            ),
            [table(*backtest_table(c.backtests)), *details.backtest_notes(c)] if c.backtests else [],
            general.fact_lines(details.facts(c)),
            general.assumption_lines(c.assumptions),
        ]
    return _joined(parts)


def promise_title(past: Past) -> str:
    c = past.certificate
    title = "What is promised for the future"
    if c.rule == past.judged:  # the lines before it may have proposed another rule
        return title if past.holds(c.rule) else f"{title}, if the rule stays as it is"
    return title if past.adjusted.weight == 1 else f"{title}, at the adjusted price"


def admission_title(found: Admission) -> str:
    return f"What admitting {printable(found.applicant)} changes"


def _admitting(past: Past) -> list[str]:
    if (found := past.certificate.admission) is None:
        return []
    return _listed(f"{admission_title(found)} (the other figures include her):", past.admission())


def _listed(title: str, lines: list[str]) -> list[str]:
    return [title, *(f"- {line}" for line in lines)] if lines else []


def _joined(parts: list[list[str]]) -> str:
    return "\n\n".join("\n".join(part) for part in parts if part)
