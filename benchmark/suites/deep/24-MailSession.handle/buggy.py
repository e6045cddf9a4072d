class MailSession:
    """The server's side of a mail submission."""

    def __init__(self) -> None:
        self._greeted = False
        self._has_sender = False
        self._recipients = 0

    def handle(self, verb: str) -> int:
        """Take a command and return the reply code: 250 if accepted, 503 if out of turn.

        HELO and RSET are always accepted, and forget any mail in progress. After a HELO, a mail
        is one MAIL, one or more RCPT, and DATA, which gives 354 and ends that mail. An RCPT beyond
        a mail's third is refused with 452. Any other verb gives 500.
        """
        if verb in ("HELO", "RSET"):
            self._greeted = self._greeted or verb == "HELO"
            self._has_sender, self._recipients = False, 0
            return 250
        if verb == "MAIL":
            if not self._greeted or self._has_sender:
                return 503
            self._has_sender = True
            return 250
        if verb == "RCPT":
            if not self._has_sender:
                return 503
            if self._recipients == 3:
                return 452
            self._recipients += 1
            return 250
        if verb == "DATA":
            if not (self._has_sender and self._recipients):
                return 503
            self._has_sender = False
            return 354
        return 500
