from itertools import groupby


def run_length_encode(text: str) -> str:
    return "".join(f"{c}{len(list(run))}" for c, run in groupby(text))
