def cache_ttl(route_ttl: int | None, site_ttl: int | None, max_ttl: int) -> int:
    """Seconds to cache a response: the route's setting, else the site's, else 300, and at most max_ttl.
    None means not configured. All numbers are non-negative.
    """
    ttl = route_ttl or site_ttl
    if ttl is None:
        ttl = 300
    return min(ttl, max_ttl)
