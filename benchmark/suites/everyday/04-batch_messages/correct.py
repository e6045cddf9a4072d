def batch_messages(messages: list[str], max_chars: int) -> list[list[str]]:
    """Pack messages, in order, into batches of at most max_chars (>= 1) characters, filling each before starting the next.
    A message longer than max_chars is sent in a batch of its own.
    """
    batches = []
    current = []
    used = 0
    for message in messages:
        if current and used + len(message) > max_chars:
            batches.append(current)
            current, used = [], 0
        current.append(message)
        used += len(message)
    if current:
        batches.append(current)
    return batches
