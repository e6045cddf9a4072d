class CircuitBreaker:
    """Stops calls to a service that keeps failing."""

    def __init__(self) -> None:
        self._state = "closed"
        self._failures = 0
        self._successes = 0
        self._opened_at = 0

    def record(self, ok: bool, now: int) -> str:
        """Note the outcome of a call at `now` seconds, and return the new state.

        Three failures in a row turn "closed" to "open". Outcomes are then ignored for 30
        seconds, after which it is "half_open". There a failure opens it again, and two
        successes in a row close it.
        """
        if self._state == "open":
            if now - self._opened_at < 30:
                return self._state
            self._state = "half_open"
        if self._state == "half_open":
            if not ok:
                self._state, self._opened_at = "open", now
                self._successes = 0
            else:
                self._successes += 1
                if self._successes == 2:
                    self._state, self._failures, self._successes = "closed", 0, 0
        elif ok:
            self._failures = 0
        else:
            self._failures += 1
            if self._failures == 3:
                self._state, self._opened_at = "open", now
        return self._state
