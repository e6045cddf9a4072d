def choose_move(snake: list[tuple[int, int]], food: tuple[int, int], size: int) -> str:
    """Return the next move in a game of Snake: "up", "down", "left" or "right".

    Cells are (x, y), each from 0 to size - 1. "right" adds 1 to x, and "down" adds 1 to y.
    snake[0] is the head. Move towards the food, and never into a wall or the snake's own body.
    """
    x, y = snake[0]
    if food[0] > x:
        return "right"
    return "down"
