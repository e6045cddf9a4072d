def retry_delays(max_retries: int, base_ms: int, cap_ms: int, budget_ms: int) -> list[int]:
    """Waits before each of up to max_retries retries: base_ms, then doubling, but never above cap_ms.
    The schedule ends early rather than let the waits add up to more than budget_ms.
    All arguments are non-negative.
    """
    delays = []
    waited = 0
    backoff = base_ms
    for _ in range(max_retries):
        delay = min(backoff, cap_ms)
        if waited + delay > budget_ms:
            break
        delays.append(delay)
        waited += backoff
        backoff *= 2
    return delays
