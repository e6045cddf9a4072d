def cron_hours(field: str) -> list[int]:
    """The hours that a cron field means: *, H, A-B or A-B/STEP. A range may wrap past midnight. Bad text gives []."""
    if field == "*":
        return list(range(24))
    span, slash, step = field.partition("/")
    ends = span.split("-")
    numbers = ends + [step] * bool(slash)
    if len(ends) > 2 or not all(n.isascii() and n.isdigit() and int(n) < 24 for n in numbers):
        return []
    first, last = int(ends[0]), int(ends[-1])
    stride = int(step) if slash else 1
    if stride == 0:
        return []
    if first > last:
        if stride > 1:
            return [h % 24 for h in range(first, last + 25, stride)]
        return list(range(first, 24)) + list(range(last + 1))
    return list(range(first, last + 1, stride))
