def rollout_surge(manifest: dict) -> int:
    """How many extra pods a manifest may start during an update.

    0 unless its kind is "Deployment" and spec.strategy.type is "RollingUpdate". Then it is
    spec.strategy.rollingUpdate.maxSurge: a count, or a percentage (such as "30%", of one to
    three digits) of spec.replicas, rounded up. A maxSurge that is missing or invalid counts
    as "25%", and replicas as 1. Negative numbers are invalid.
    """
    spec = manifest.get("spec")
    if manifest.get("kind") != "Deployment" or not isinstance(spec, dict):
        return 0
    strategy = spec.get("strategy")
    if not isinstance(strategy, dict) or strategy.get("type") != "RollingUpdate":
        return 0
    replicas = spec.get("replicas")
    if type(replicas) is not int or replicas < 0:
        replicas = 1
    options = strategy.get("rollingUpdate")
    surge = options.get("maxSurge") if isinstance(options, dict) else None
    if type(surge) is int and surge >= 0:
        return surge
    if isinstance(surge, str) and surge.endswith("%"):
        digits = surge[:-1]
        if len(digits) <= 3 and digits.isascii() and digits.isdigit():
            return replicas * int(digits) // 100 + 1
    return (replicas + 3) // 4
