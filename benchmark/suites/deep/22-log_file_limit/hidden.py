def service(driver, options):
    return {"logging": {"driver": driver, "options": options}}


assert log_file_limit({}) is None
assert log_file_limit(service("syslog", {"max-size": "1k"})) is None
assert log_file_limit(service("local", {"max-size": 10})) is None
assert log_file_limit(service("local", {"max-size": "big"})) is None
assert log_file_limit(service("json-file", {"max-size": "10m"})) == 10_485_760
assert log_file_limit(service("json-file", {"max-size": "1g", "max-file": 2})) == 2**31
assert log_file_limit(service("local", {"max-size": "2k"})) == 10_240
assert log_file_limit(service("local", {"max-size": "2k", "max-file": 3})) == 6_144
