"""How should 30 prosumers share what they save by running their batteries together?"""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from casestudies.batteries.figures import gains_figure
from casestudies.batteries.prosumers import community
from casestudies.batteries.study import run
from casestudies.homes.wheel import download, read_homes
from casestudies.output import Findings, command, publish, whole


def findings(options: Namespace) -> Findings:
    with TemporaryDirectory() as folder:
        homes = read_homes(options.wheel or download(Path(folder)))
    study = run(*community(homes, options.prosumers), options.days, options.seed)
    return str(study), {"gains": gains_figure(study)}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = command("batteries", __doc__)
    parser.add_argument(
        "--wheel", type=Path, metavar="FILE", help="the CityLearn 2.1.2 wheel, if you have it"
    )
    parser.add_argument("--prosumers", type=whole(3), default=30)
    parser.add_argument("--days", type=whole(1), default=200, help="days on which the rules are chosen")
    parser.add_argument("--seed", type=whole(0), default=0)
    return publish(findings, parser.parse_args(arguments))


if __name__ == "__main__":
    raise SystemExit(main())
