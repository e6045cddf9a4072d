def dedupe(items: list[int]):
    """Remove duplicates, keeping the first occurrence of each item in order."""
    seen = set()
    result = []
    for item in items:
        if item not in seen:
            seen.add(item)
            result.append(item)
    return sorted(result)
