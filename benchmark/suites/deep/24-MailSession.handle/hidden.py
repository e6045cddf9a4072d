def replies(verbs):
    session = MailSession()
    return [session.handle(verb) for verb in verbs.split()]


assert replies("MAIL RCPT DATA PING") == [503, 503, 503, 500]
assert replies("HELO MAIL MAIL RCPT DATA") == [250, 250, 503, 250, 354]
assert replies("HELO MAIL RCPT RSET DATA MAIL") == [250, 250, 250, 250, 503, 250]
assert replies("HELO MAIL RCPT RCPT RCPT RCPT") == [250, 250, 250, 250, 250, 452]
assert replies("HELO MAIL RCPT DATA MAIL DATA") == [250, 250, 250, 354, 250, 503]
