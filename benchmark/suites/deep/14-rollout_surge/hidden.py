def deployment(replicas, surge):
    strategy = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": surge}}
    return {"kind": "Deployment", "spec": {"replicas": replicas, "strategy": strategy}}


assert rollout_surge({}) == 0
assert rollout_surge({"kind": "Deployment", "spec": {"strategy": {"type": "Recreate"}}}) == 0
assert rollout_surge(deployment(10, 2)) == 2
assert rollout_surge(deployment(10, None)) == 3
assert rollout_surge(deployment(10, "many%")) == 3
assert rollout_surge(deployment(None, "50%")) == 1
assert rollout_surge(deployment(10, "35%")) == 4
assert rollout_surge(deployment(10, "30%")) == 3
assert rollout_surge(deployment(10, "0%")) == 0
