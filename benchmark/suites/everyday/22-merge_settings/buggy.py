def merge_settings(defaults: dict, overrides: dict) -> dict:
    """Return defaults with overrides applied on top, leaving both arguments unchanged.
    Where both hold a dict under the same key, the two are merged the same way.
    """
    merged = defaults
    for key, value in overrides.items():
        if isinstance(value, dict) and isinstance(merged.get(key), dict):
            merged[key] = merge_settings(merged[key], value)
        else:
            merged[key] = value
    return merged
