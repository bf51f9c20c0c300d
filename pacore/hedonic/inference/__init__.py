"""From feedback to bounds on the pair means, and from those to a certificate."""
