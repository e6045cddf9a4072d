from dataclasses import dataclass


@dataclass(frozen=True)
class Ticket:
    cabin: str
    member_id: str = ""


@dataclass(frozen=True)
class Bag:
    ticket: Ticket
    kind: str
    grams: int


def bag_fee(bag: Bag) -> int | None:
    """The fee in euros for a checked bag, or None if it is over 32 kg and so refused.

    It is free in any cabin but "economy". There it is 30, or 55 for the kind "ski", and 70 more
    if it is over 23 kg. Gold members, whose id is G- and six more characters, pay neither the
    30 nor the 55, and pay the 70 only over 28 kg.
    """
    if bag.grams > 32_000:
        return None
    if bag.ticket.cabin != "economy":
        return 0
    member = bag.ticket.member_id
    base = 55 if bag.kind == "ski" else 30
    if member.startswith("G-") and len(member) == 8:
        if bag.grams > 28_000:
            return 70
        return 0
    if bag.grams > 23_000:
        return base + 70
    return base
