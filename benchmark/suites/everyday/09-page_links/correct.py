def page_links(current: int, total_pages: int, radius: int = 2) -> list[str]:
    """Labels for a pager: every page within `radius` of `current`, the current one in brackets.
    Pages run from 1 to total_pages. Requires 1 <= current <= total_pages and radius >= 0.

    >>> page_links(5, 9)
    ['3', '4', '[5]', '6', '7']
    """
    first = max(current - radius, 1)
    last = min(current + radius, total_pages)
    labels = []
    for page in range(first, last + 1):
        labels.append(f"[{page}]" if page == current else str(page))
    return labels
