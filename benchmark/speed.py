"""Times advval side by side with what it is compared to. Run it on an idle machine.

python benchmark/speed.py sandbox
python benchmark/speed.py presets --model hf:HuggingFaceTB/SmolLM2-1.7B-Instruct
python benchmark/speed.py peers CASES.jsonl --every 4 --peers ENVIRONMENT/bin
python benchmark/speed.py scale
python benchmark/speed.py project
python benchmark/speed.py studio
"""

import click
from measures import peers, presets, project, sandbox, scale, studio

if __name__ == "__main__":
    click.Group(
        commands=[
            sandbox.sandbox,
            presets.presets,
            peers.peers,
            scale.scale,
            project.project,
            studio.studio,
        ],
        help=__doc__,
    )()
