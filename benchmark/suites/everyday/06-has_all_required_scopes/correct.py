def has_all_required_scopes(granted: set[str], required: list[str]) -> bool:
    for scope in required:
        if scope not in granted:
            return False
    return True
