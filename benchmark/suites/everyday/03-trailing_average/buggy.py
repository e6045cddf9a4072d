def trailing_average(daily_counts, window):
    """For each day, the mean of the last `window` integer counts up to and including that day (window >= 1).
    Early days are averaged over however many counts exist so far.
    """
    averages = []
    total = 0
    for i, count in enumerate(daily_counts):
        total += count
        if i >= window:
            total -= daily_counts[i - 1]
        averages.append(total / min(i + 1, window))
    return averages
