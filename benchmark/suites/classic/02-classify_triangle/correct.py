def classify_triangle(a: int, b: int, c: int):
    """Name the triangle with these positive sides: "equilateral" (all equal), "isosceles" (two equal) or "scalene"."""
    if a == b == c:
        return "equilateral"
    if a == b or b == c or a == c:
        return "isosceles"
    return "scalene"
