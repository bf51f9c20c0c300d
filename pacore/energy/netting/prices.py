"""The fractional bound on one sample's excess.

For any prices λ in [0,1]^T, min(D, G) <= λ D + (1 - λ) G. So no coalition gains more than the sum of its
members' margins, Σ_t (λ_t D_it + (1 - λ_t) G_it) - x_i. The least such bound is the most that a coalition
can gain if members may join in part. The search for λ proves nothing: `margins` and `bound` do.

A large member who joins in part can serve a small group and be paid only in part, which no real group can
arrange. So the search may branch: each large member is fixed in and then out, and the worst branch counts.
"""

from dataclasses import dataclass

import numpy as np

from pacore.arrays import Bools, Floats, Ints
from pacore.compiled import kernel, on_all_cores
from pacore.energy.netting.trades import Trades, plain
from pacore_solvers.program import EPSILON

_FEASIBLE = 1e-11
_LEAST_PIVOT = 1e-10


@dataclass(frozen=True)
class Fractional:
    """Per sample, a bound on the excess, and each member's part in a coalition that attains it."""

    bounds: Floats
    parts: Floats


def fractional_gains(
    trades: Trades, samples: Ints, observers: Ints, payoffs: Floats, enough: Floats, branching: bool = False
) -> Fractional:
    """A sample's search stops once its bound is down to `enough`; its parts then mean nothing."""
    (samples, payoffs), (observers, enough) = plain(samples, payoffs), plain(observers, enough)
    large = trades.large[samples] if branching else np.zeros(payoffs.shape, dtype=np.bool_)
    found = Fractional(np.empty(len(samples)), np.empty(payoffs.shape))

    def part(start: int, stop: int) -> None:
        at = slice(start, stop)
        asked = samples[at], observers[at], large[at], payoffs[at], enough[at]
        _bound_each(trades.net, trades.starts, *asked, found.bounds[at], found.parts[at])

    on_all_cores(part, len(samples), 16.0 * trades.lengths[samples].sum() * payoffs.shape[1])
    return found


@kernel()
def margins(net: Floats, prices: Floats, payoffs: Floats) -> Floats:
    """What each member earns at these prices, less her payoff. No term cancels before the last."""
    earned = np.zeros(net.shape[1])
    for t in range(net.shape[0]):
        for i in range(net.shape[1]):
            earned[i] += prices[t] * max(net[t, i], 0.0) + (1 - prices[t]) * max(-net[t, i], 0.0)
    for i in range(net.shape[1]):
        earned[i] -= payoffs[i]
    return earned


@kernel()
def bound(margin: Floats, observer: int) -> float:
    """The largest sum of margins over coalitions, which must contain the observer if there is one."""
    total = 0.0
    for i in range(len(margin)):
        total += margin[i] if i == observer else max(margin[i], 0.0)
    return total


@kernel()
def _bound_each(
    net: Floats,
    starts: Ints,
    samples: Ints,
    observers: Ints,
    large: Bools,
    payoffs: Floats,
    enough: Floats,
    bounds: Floats,
    parts: Floats,
) -> None:
    for k in range(len(samples)):
        own = net[starts[samples[k]] : starts[samples[k] + 1]]
        prices = best_prices(own, payoffs[k], observers[k], enough[k], parts[k])
        bounds[k] = bound(margins(own, prices, payoffs[k]), observers[k])
        if bounds[k] > enough[k] and large[k].any():
            bounds[k] = _worst_branch(own, payoffs[k], observers[k], large[k], enough[k], parts[k])


@kernel()
def _worst_branch(
    net: Floats, payoffs: Floats, observer: int, large: Bools, enough: float, parts: Floats
) -> float:
    """The largest bound over the branches. In the search, those who are fixed in act as one member."""
    intervals, agents = net.shape
    alone, worst, branches = margins(net, np.zeros(intervals), payoffs), -np.inf, 1
    for i in range(agents):
        branches <<= large[i] and i != observer
    merged, paid, trial, inside = net.copy(), payoffs.copy(), np.empty(agents), np.zeros(agents)
    for branch in range(branches):
        lead, bits, together = -1, branch, 0.0
        for i in range(agents):
            if large[i] or i == observer:
                inside[i], paid[i] = 1 if i == observer else bits & 1, 0.0
                bits >>= i != observer
                lead = i if lead < 0 and inside[i] else lead
                together += inside[i] * alone[i]
                for t in range(intervals):
                    merged[t, i] = 0.0
                    merged[t, lead] += inside[i] * net[t, i]
        if lead >= 0:
            paid[lead] = -together
            for t in range(intervals):
                paid[lead] -= min(merged[t, lead], 0.0)
        margin = margins(net, best_prices(merged, paid, lead, max(enough, worst), trial), payoffs)
        total = 0.0
        for i in range(agents):
            is_fixed = large[i] or i == observer
            total += inside[i] * margin[i] if is_fixed else max(margin[i], 0.0)
            trial[i] = inside[i] if is_fixed else trial[i]
        if total > worst:
            worst = total
            for i in range(agents):
                parts[i] = trial[i]
    return worst


@kernel(fastmath={"reassoc", "contract"})
def best_prices(net: Floats, payoffs: Floats, observer: int, enough: float, parts: Floats) -> Floats:
    """The prices with the least bound, or the first ones whose bound is below `enough`. Fills in `parts`.

    This is the dual simplex method with long steps (Barrodale and Roberts 1973), from marginal prices. The
    variables are the N parts, then the T net positions of the coalition. `table` gives the basic ones from
    the others. A part's dual is minus its margin, and a position's dual is its price times `span`.
    """
    intervals, agents = net.shape
    table, span, prices = np.empty(net.shape), np.zeros(intervals), np.zeros(intervals)
    basic, basic_dual = np.empty(intervals, np.int64), np.zeros(intervals)
    free, dual, value = np.empty(agents, np.int64), margins(net, prices, payoffs), np.empty(agents)
    level, steps, crossed = np.zeros(intervals), np.empty(agents), np.empty(agents, np.int64)
    noise = 0.0
    for t in range(intervals):
        for i in range(agents):
            span[t] = max(span[t], abs(net[t, i]))
        for i in range(agents):
            table[t, i] = net[t, i] / span[t] if span[t] > 0 else 0.0
        basic[t] = agents + t
    for i in range(agents):
        free[i], value[i], dual[i] = i, 1.0 if dual[i] > 0 or i == observer else 0.0, -dual[i]
        noise += 8 * EPSILON * abs(payoffs[i])

    # Rounding could make the method cycle. Prices that are not the best still give a valid bound.
    for _ in range(20 * (intervals + agents)):
        total, row, steepest, slope = 0.0, -1, 0.0, 0.0
        for j in range(agents):
            total -= value[j] * dual[j]
        if total <= enough - 64 * noise:
            break
        for r in range(intervals):
            reached, norm = 0.0, 1.0
            for j in range(agents):
                reached += table[r, j] * value[j]
                norm += table[r, j] * table[r, j]
            level[r] = reached
            if basic[r] < agents:
                broken = max(-reached, reached - 1)
            else:
                broken = reached if basic_dual[r] > 0 else -reached
            if broken > _FEASIBLE and broken * broken > steepest * norm:
                row, steepest, slope = r, broken * broken / norm, broken
        if row < 0:
            break
        if observer < 0 and total <= noise:  # the empty coalition attains this bound
            value[:] = 0.0
            level[:] = 0.0
            break

        # Move the row's dual while the bound falls: until a price meets its limit, or enough margins turn.
        sign = 1.0 if level[row] < 0 else -1.0
        step, column, count = span[basic[row] - agents] if basic[row] >= agents else np.inf, -1, 0
        for j in range(agents):
            rate = -sign * table[row, j]
            if abs(rate) < _LEAST_PIVOT or free[j] == observer:
                continue
            if free[j] >= agents:
                room = max(((span[free[j] - agents] if rate > 0 else 0.0) - dual[j]) / rate, 0.0)
                if room < step:
                    step, column = room, j
            elif (rate > 0) == (value[j] > 0) and -dual[j] / rate <= step:
                steps[count], crossed[count] = max(-dual[j] / rate, 0.0), j
                count += 1
        while count:
            first = 0
            for place in range(1, count):
                if steps[place] < steps[first]:
                    first = place
            if steps[first] > step:
                break
            j = crossed[first]
            slope -= abs(table[row, j])
            if slope <= _FEASIBLE / 2:
                step, column = steps[first], j
                break
            value[j], count = 1 - value[j], count - 1
            steps[first], crossed[first] = steps[count], crossed[count]
        if step == np.inf:
            break
        for j in range(agents):
            dual[j] -= sign * step * table[row, j]
        if column < 0:
            basic_dual[row] = step if sign > 0 else 0.0
            continue

        entering, at_top = free[column], sign * table[row, column] < 0
        free[column], dual[column] = basic[row], basic_dual[row] + sign * step
        value[column] = 1.0 if basic[row] < agents and sign < 0 else 0.0
        basic[row] = entering
        basic_dual[row] = span[entering - agents] if entering >= agents and at_top else 0.0
        _exchange(table, row, column, steps)

    for j in range(agents):
        if free[j] < agents:
            parts[free[j]] = value[j]
        else:
            prices[free[j] - agents] = min(max(dual[j] / span[free[j] - agents], 0.0), 1.0)
    for r in range(intervals):
        if basic[r] < agents:
            parts[basic[r]] = min(max(level[r], 0.0), 1.0)
        elif basic_dual[r] > 0:
            prices[basic[r] - agents] = 1.0
    return prices


@kernel(fastmath={"contract"})
def _exchange(table: Floats, row: int, column: int, solved: Floats) -> None:
    """Solve the row for the column's variable, and substitute it in the other rows."""
    pivot = table[row, column]
    for j in range(table.shape[1]):
        solved[j] = -table[row, j] / pivot
    solved[column] = 1 / pivot
    for r in range(table.shape[0]):
        factor, table[r, column] = table[r, column], 0.0
        for j in range(table.shape[1]):
            table[r, j] += factor * solved[j]
    for j in range(table.shape[1]):
        table[row, j] = solved[j]
