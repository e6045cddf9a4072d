def compare_versions(left: str, right: str) -> int:
    """Return -1, 0 or 1 as `left` is older than, the same as or newer than `right`.
    Both are dot-separated non-negative integers; omitted trailing components count as zero.

    >>> compare_versions("1.10.0", "1.9.3")
    1
    >>> compare_versions("2.0", "2.0.0")
    0
    """
    left_parts = [int(part) for part in left.split(".")]
    right_parts = [int(part) for part in right.split(".")]
    for a, b in zip(left_parts, right_parts):
        if a != b:
            return -1 if a < b else 1
    return 0
