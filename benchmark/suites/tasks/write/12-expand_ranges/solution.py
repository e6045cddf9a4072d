def expand_ranges(spec: str) -> list[int]:
    pages = set()
    for part in filter(str.strip, spec.split(",")):
        first, _, last = part.partition("-")
        pages.update(range(int(first), int(last or first) + 1))
    return sorted(pages)
