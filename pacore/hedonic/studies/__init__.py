"""Learners against an environment whose true means are known."""

from pacore.hedonic.studies import text as text
