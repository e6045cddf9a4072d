"""Times advval, alone and beside what it is compared to. Run it on an idle machine.

python benchmark/speed.py features --model granite3.3:8b
python benchmark/speed.py presets --model granite3.3:8b
python benchmark/speed.py project
python benchmark/speed.py peers CASES.jsonl --every 4 --peers ENVIRONMENT/bin
"""

import click
from measures import features, peers, presets, project

if __name__ == "__main__":
    commands = [features.features, presets.presets, project.project, peers.peers]
    click.Group(commands=commands, help=__doc__)()
