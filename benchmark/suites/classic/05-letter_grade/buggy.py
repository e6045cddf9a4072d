def letter_grade(score: int):
    """Grade a score from 0 to 100: "A" from 90, "B" from 80, "C" from 70, "D" from 60, else "F"."""
    if score >= 90:
        return "A"
    if score >= 79:
        return "B"
    if score >= 70:
        return "C"
    if score >= 60:
        return "D"
    return "F"
