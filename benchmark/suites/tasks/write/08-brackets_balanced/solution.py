def brackets_balanced(text: str) -> bool:
    openers = {")": "(", "]": "[", "}": "{"}
    stack = []
    for c in text:
        if c in "([{":
            stack.append(c)
        elif c in openers and (not stack or stack.pop() != openers[c]):
            return False
    return not stack
