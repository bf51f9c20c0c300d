"""From a decision and its support to a certificate.

- `certificate`: the result and its JSON; `text`: the same in words
- `risk`: which bound applies; `blocks`: paying it on dependent samples and gaps
- `issuing`: filling in a certificate; `saved_support`: finding a saved one's support in its data
- `allocation`: `certify`; `whole_core`: `certify_core`; `a_priori`: bounds before any sample is drawn
- `chosen_risk`: `certify(risk=)`; `frontier`: the same at several risks
- `verification`: someone else's allocation; `checking` and `comparing`: someone else's certificate
"""

from pacore.certificates import text as text
