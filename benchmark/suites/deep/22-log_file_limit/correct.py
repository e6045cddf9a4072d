def log_file_limit(service: dict) -> int | None:
    """The most bytes of logs that a service keeps, or None if it sets no limit.

    A limit needs logging.driver to be "json-file" or "local", and logging.options.max-size to
    be one to six digits and then k, m or g (powers of 1024). That size is multiplied by
    logging.options.max-file if it is a positive integer; otherwise by 5 for "local", else by 1.
    """
    logging = service.get("logging")
    if not isinstance(logging, dict) or logging.get("driver") not in ("json-file", "local"):
        return None
    options = logging.get("options")
    size = options.get("max-size") if isinstance(options, dict) else None
    if not isinstance(size, str) or not size.endswith(("k", "m", "g")):
        return None
    digits = size[:-1]
    if not (len(digits) <= 6 and digits.isascii() and digits.isdigit()):
        return None
    each = int(digits) * 1024 ** ("kmg".index(size[-1]) + 1)
    files = options.get("max-file")
    if type(files) is not int or files < 1:
        files = 5 if logging["driver"] == "local" else 1
    return each * files
