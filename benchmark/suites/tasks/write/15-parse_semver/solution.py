import re


def parse_semver(version: str) -> tuple[int, int, int, str | None]:
    match = re.fullmatch(r"(\d+)\.(\d+)\.(\d+)(?:-(.+))?", version)
    if not match:
        raise ValueError(version)
    return int(match[1]), int(match[2]), int(match[3]), match[4]
