"""The report of simulated learners."""

from matplotlib.figure import Figure

from pacore.hedonic.studies.figures import regret_figure
from pacore.hedonic.studies.results import Simulation, Study
from pacore.hedonic.studies.text import headline, notes, summary
from pacore.pages import Chart, Page, Section, Table, Text


def study_page(result: Study | Simulation, game: object = None) -> Page:
    study = result if isinstance(result, Study) else Study((result,))

    def draw(narrow: bool) -> Figure:
        figure = regret_figure(study)
        figure.set_figheight(3.6 if narrow else 4.2)
        return figure

    meaning = (
        "The Nash gap of a round is the most that one agent would gain by moving to another group. The "
        "regret adds up those gaps, so a flat curve means that the groups have become stable."
    )
    return Page(
        title="Learning stable groups",
        notice="These results come from simulated feedback.",
        verdict=headline(study),
        sections=[
            Section("Regret", [Text(meaning), Chart("Nash regret, round by round", draw)]),
            Section("The runs", [Table(*summary(study)), *(Text(note, "note") for note in notes(study))]),
        ],
        footer="Made with pacore.",
    )
