"""Does a flat tariff keep 17 measured homes together over a year?"""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from casestudies.homes.figures import rules_figure, seasons_figure
from casestudies.homes.study import SPLITS, run
from casestudies.homes.wheel import download, read_homes
from casestudies.output import Findings, command, publish, whole


def findings(options: Namespace) -> Findings:
    with TemporaryDirectory() as folder:
        homes = read_homes(options.wheel or download(Path(folder)))
    study = run(homes, options.splits)
    return str(study), {"rules": rules_figure(study), "seasons": seasons_figure(study)}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = command("homes", __doc__)
    parser.add_argument(
        "--wheel", type=Path, metavar="FILE", help="the CityLearn 2.1.2 wheel, if you have it"
    )
    parser.add_argument("--splits", type=whole(1), default=SPLITS, help="how many random splits of the days")
    return publish(findings, parser.parse_args(arguments))


if __name__ == "__main__":
    raise SystemExit(main())
