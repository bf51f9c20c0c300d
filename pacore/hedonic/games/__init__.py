"""Games whose values are known: partitions, their verification, and the search for stable ones."""

from pacore.hedonic.games import text as text
