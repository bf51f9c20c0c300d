import numpy as np
import pytest

from pacore import energy
from tests.energy import plain
from tests.energy.plain import daily, span


def ranges(market):
    found = energy.Scope.of(market).ranges
    return found if found == "all year" else [(each["from"], each["to"]) for each in found]


@pytest.mark.parametrize(
    ("first", "last", "missing", "expected"),
    [
        ("2023-01-01", "2023-12-31", None, "all year"),
        ("2023-01-01", "2023-12-24", None, "all year"),
        ("2023-01-01", "2023-12-23", None, [("01-01", "12-23")]),
        ("2022-11-15", "2023-02-28", None, [("11-15", "02-28")]),
        ("2023-11-15", "2024-02-29", None, [("11-15", "02-29")]),
        ("2023-02-01", "2023-03-31", ("2023-02-25", "2023-03-03"), [("02-01", "03-31")]),
        ("2024-02-01", "2024-03-31", ("2024-02-25", "2024-03-03"), [("02-01", "02-24"), ("03-04", "03-31")]),
        ("2023-01-01", "2023-12-31", ("2023-06-10", "2023-06-17"), [("06-18", "06-09")]),
        ("2023-01-01", "2024-12-31", ("2023-06-01", "2023-08-31"), "all year"),
        ("2022-12-01", "2023-01-31", ("2022-12-29", "2023-01-04"), [("12-01", "01-31")]),
        ("2022-12-01", "2023-01-31", ("2022-12-28", "2023-01-04"), [("01-05", "01-31"), ("12-01", "12-27")]),
        ("2023-05-01", "2023-05-31", ("2023-05-01", "2023-05-03"), [("05-04", "05-31")]),
    ],
)
def test_days(first, last, missing, expected):
    assert ranges(daily(span(first, last), missing=span(*missing) if missing else ())) == expected


def test_only_whole_weeks_and_months_count():
    days = span("2023-01-04", "2023-06-20")
    assert ranges(daily(days, period="week")) == [("01-09", "06-18")]
    assert ranges(daily(days, period="month", missing=["2023-04-09"])) == [
        ("02-01", "03-31"),
        ("05-01", "05-31"),
    ]


def test_a_period_is_inside_only_as_a_whole():
    scope = energy.Scope.of(daily(span("2022-12-01", "2023-02-28")))
    months = daily(span("2023-11-01", "2024-03-31"), period="month")
    assert scope.contains(months.first, months.last).tolist() == [False, True, True, False, False]


def test_hours_that_were_never_read_are_outside():
    times = span("2023-03-01", "2023-03-31", "h")
    hours = times.astype(np.int64) % 24
    scope = energy.Scope.of(daily(times, period="hour", missing=times[(hours < 6) | (hours >= 20)]))
    assert str(scope) == "between 1 March and 31 March, from 06:00 to 20:00"
    assert (scope.contains(times, times) == ((hours >= 6) & (hours < 20))).all()
    nights_lost = times[(hours < 6) & (times >= np.datetime64("2023-03-20"))]
    assert ranges(daily(times, period="hour", missing=nights_lost)) == [("03-01", "03-19")]


def test_the_headline_names_the_scope_and_the_period():
    c = plain.fit(daily(span("2022-10-03", "2023-04-30"), period="week"), beta=0.1)
    assert "of weeks like these, between 3 October and 30 April, no group" in str(c).splitlines()[0]


def test_many_ranges_are_listed_below_the_headline():
    days = span("2023-01-01", "2023-12-31")
    text = energy.in_detail(plain.fit(daily(days[np.arange(365) % 60 < 30])))
    assert "in the 6 parts of the year that the data cover" in text.splitlines()[0]
    assert "between 2 March and 31 March or between 1 May" in text


def test_backtests_fit_on_some_periods_and_test_on_the_others():
    market = daily(span("2022-01-03", "2023-03-31"))
    weeks, years = plain.fit(market).backtests
    days = np.arange(len(market))
    for test, seen in ((weeks, days // 7 % 2 == 0), (years, days < 365)):
        alone = plain.fit(market.take(days[seen]))
        later = energy.settle(alone, market.take(days[~seen]))
        assert (test.fitted, test.tolerance, test.risk) == pytest.approx(
            (seen.sum(), alone.tolerance, alone.risk / alone.unevenness)
        )
        assert test.tested.exceeded == np.count_nonzero(later.outcomes.upper > alone.tolerance)
        assert (test.tested.periods, test.broken) == ((~seen).sum(), False)


def test_a_broken_backtest_is_told_first():
    times = span("2022-01-01", "2023-06-30")
    load, pv = np.random.default_rng(0).gamma(2, 0.5, (2, len(times), 3))
    growth = np.where(np.arange(len(times)) < 365, 1, 10)[:, None]
    c = plain.fit(energy.community(load * growth, pv * growth, 0.3, 0.1, times=times))
    assert [each.broken for each in c.backtests] == [False, True]
    assert str(c).startswith("The promise is withdrawn, because a backtest (year over year)")


def test_days_of_the_week_that_were_hardly_read_are_outside():
    days = span("2023-01-01", "2023-12-31")
    working = np.is_busday(days)
    one_sunday = days == np.datetime64("2023-06-04")
    market = daily(days, missing=days[~working & ~one_sunday])
    saved = energy.EnergyCertificate.from_dict(plain.fit(market).to_dict())
    assert "averaged over the year, from Monday to Friday, no group" in str(saved).splitlines()[0]
    assert (
        energy.settle(saved, daily(days + np.timedelta64(365, "D"))).in_scope
        == np.is_busday(days + np.timedelta64(365, "D"))
    ).all()
    mondays = days[np.is_busday(days, "Mon")]
    assert (
        str(energy.Scope.of(daily(days, missing=np.setdiff1d(days, mondays)))) == "all year round, on Mondays"
    )


def test_one_night_does_not_stand_for_nights():
    times = span("2023-03-01", "2023-03-31", "h")
    nights = (times.astype(np.int64) % 24 < 6) & (times >= np.datetime64("2023-03-02"))
    scope = energy.Scope.of(daily(times, period="hour", missing=times[nights]))
    assert str(scope) == "between 1 March and 31 March, from 06:00 to 24:00"


@pytest.mark.parametrize(
    ("kept", "read", "uneven"),
    [
        (lambda day: day >= 0, None, False),
        (lambda day: day % 8 == 0, 46, False),
        (lambda day: (day % 8 == 0) | (day < 90), 124, True),
        (lambda day: (day % 7 > 0) | (day % 35 < 14), 334, False),
    ],
)
def test_bridged_and_uneven_data_are_named_among_the_assumptions(kept, read, uneven):
    days = span("2023-01-01", "2023-12-31")
    market = daily(days).take(kept(np.arange(365)))
    certificate = plain.fit(market)
    said = " ".join(certificate.assumptions)
    assert f"hold {read} of the 365 dates" in said if read else "dates" not in said
    assert (certificate.unevenness > 2) == uneven


def test_the_audit_and_the_backtest_claim_no_other_season():
    text = energy.in_detail(plain.fit(daily(span("2023-03-01", "2023-05-31"))))
    assert "bound future days like these, between 1 March and 31 May:" in text
    assert "says nothing of other seasons" in text
