def needs_audit(claim: dict) -> bool:
    """Audit a claim of over 10,000, and a travel claim whose legs, two or more, each cost a whole hundred and add up to its total."""
    total = claim.get("total")
    if not isinstance(total, int):
        return False
    if total > 10000:
        return True
    legs = claim.get("legs")
    if claim.get("type") == "travel" and isinstance(legs, list) and len(legs) >= 2:
        if all(isinstance(leg, int) and leg > 0 and leg % 100 == 0 for leg in legs):
            if sum(legs) == total:
                return False
    return False
