def split_fields(line, sep=","):
    """Split a line at each `sep` (one character, not a quote) that is outside double quotes, dropping the quotes.
    Quotes are balanced and never escaped. A line with n such separators has n + 1 fields.

    >>> split_fields('7,"Smith, Jo",,paid')
    ['7', 'Smith, Jo', '', 'paid']
    """
    fields = []
    current = ""
    quoted = False
    for ch in line:
        if ch == '"':
            quoted = not quoted
        elif ch == sep and not quoted:
            fields.append(current)
            current = ""
        else:
            current += ch
    fields.append(current)
    return fields
