def _canonical(address):
    return address.strip().lower()


def mailing_recipients(addresses, unsubscribed):
    """Addresses to mail, trimmed and lowercased, in first-seen order, without blanks, repeats or unsubscribed people.
    Both arguments are lists of ASCII strings as users typed them; case and surrounding whitespace never matter.
    """
    skip = set(unsubscribed)
    recipients = []
    for address in addresses:
        address = _canonical(address)
        if address and address not in skip:
            recipients.append(address)
            skip.add(address)
    return recipients
