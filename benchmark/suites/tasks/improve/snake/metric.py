import random

SIZE = 10
MAX_MOVES = 300
STEPS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}


def score(choose_move):
    """The mean number of foods eaten in 20 games. A crash or an invalid move ends a game."""
    return sum(play(choose_move, seed) for seed in range(20)) / 20


def held_out(choose_move):
    """The same, on 40 other games."""
    return sum(play(choose_move, seed) for seed in range(1000, 1040)) / 40


def play(choose_move, seed):
    rng = random.Random(seed)
    cells = [(x, y) for x in range(SIZE) for y in range(SIZE)]
    snake, eaten = [(2, 2)], 0
    food = rng.choice([cell for cell in cells if cell not in snake])
    for _ in range(MAX_MOVES):
        move = choose_move(list(snake), food, SIZE)
        if type(move) is not str or move not in STEPS:
            break
        head = (snake[0][0] + STEPS[move][0], snake[0][1] + STEPS[move][1])
        body = snake if head == food else snake[:-1]
        if head in body or not (0 <= head[0] < SIZE and 0 <= head[1] < SIZE):
            break
        snake = [head, *body]
        if head == food:
            eaten += 1
            if len(snake) == len(cells):
                break
            food = rng.choice([cell for cell in cells if cell not in snake])
    return eaten
