"""Does a pool of wind farms hold over a year, and how many private hours does a useful promise take?"""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from casestudies.output import Findings, command, publish, whole
from casestudies.wind.data import read_market
from casestudies.wind.figures import bounds_figure
from casestudies.wind.study import DRAWS, run


def findings(options: Namespace) -> Findings:
    study = run(read_market(options.data), options.draws, options.seed)
    return str(study), {"bounds": bounds_figure(study)}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = command("wind", __doc__)
    parser.add_argument(
        "data", type=Path, help="the folder of GEFCom2014's wind files, or of two tidy tables"
    )
    parser.add_argument("--draws", type=whole(1), default=DRAWS, help="deals of hours per size and kind")
    parser.add_argument("--seed", type=whole(0), default=0)
    return publish(findings, parser.parse_args(arguments))


if __name__ == "__main__":
    raise SystemExit(main())
