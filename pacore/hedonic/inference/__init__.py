"""From feedback to bounds on the pair means, and from those to a certificate."""

from pacore.hedonic.inference import text as text
