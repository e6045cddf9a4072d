import pytest

from adversarial_validator.commands.review.proof.safeguards import safeguard_concerns
from adversarial_validator.git.paired_functions import changed_functions
from tests.review.comparing import edited, ratings

DENY = "    if user != doc.owner:\n        raise PermissionError\n"
DELETE = f"def delete(user, doc):\n{DENY}    doc.remove()\n"
GUARDED = "@login_required\ndef page(request):\n    return request.user\n"
GREET = "import html\ndef greet(name):\n    return f'<b>{html.escape(name)}</b>'\n"
CONFINE = "    if not path.resolve().is_relative_to(root):\n        return b''\n"
SERVE = f"def serve(root, name):\n    path = root / name\n{CONFINE}    return path.read_bytes()\n"
SIGNED = "def is_signed(a, b):\n    return hmac.compare_digest(a, b)\n"
CODE = "def code():\n    return secrets.choice(DIGITS)\n"
HASH = "def digest(word, salt):\n    return hashlib.scrypt(word, salt=salt)\n"
LOGIN = "def sign_in(name, password):\n    log.info('signing in %s', name)\n"
WAIT = "def ask(host):\n    return http.get(host, timeout=5)\n"
SAVE = "def save(store, item):\n    store.put(item)\n"
HIDDEN = "    try:\n        store.put(item)\n    except {}:\n        {}\n"
USE = "def use(c):\n    try:\n        c.go()\n    finally:\n        c.close()\n"
COUNT = "def count(self):\n    with self._lock:\n        self.n += 1\n"
RETRY = "    while True:\n        try:\n            return http.get(host, timeout=5)\n"
RETRY += "        except OSError:\n            "
NAMES = """
def name_of(db, key):
    return db.execute("select name from pets where id = ?", (key,))
def names(db, keys):
    return db.execute("select name from pets")
"""
ALL_PETS = 'db.execute("select name from pets")'

CHANGES = {
    "an access check": (DELETE, DENY, "", "HIGH 8 lost-access-check"),
    "a check that moved": (
        DELETE + f"def mine(user, doc):\n{DENY}",
        DENY + "    doc.r",
        "    mine(user, doc)\n    doc.r",
        "",
    ),
    "a check of another kind": (DELETE, DENY, "    policy.enforce(user, doc)\n", ""),
    "a check that is said to go": (
        DELETE,
        DENY,
        "    'Open to all.'\n",
        "MEDIUM 8 lost-access-check",
    ),
    "a decorator": (GUARDED, "@login_required\n", "", "HIGH 8 lost-access-check"),
    "escaping": (GREET, "html.escape(name)", "name", "HIGH 8 lost-escaping"),
    "earlier escaping": (
        GREET,
        "return f'<b>{html.escape(name)}",
        "name = html.escape(name)\n    return f'<b>{name}",
        "",
    ),
    "a path check": (SERVE, CONFINE, "", "HIGH 8 lost-path-check"),
    "another path check": (SERVE, CONFINE, "    path.resolve().relative_to(root)\n", ""),
    "constant time": (SIGNED, "hmac.compare_digest(a, b)", "a == b", "HIGH 8 lost-constant-time"),
    "secure chance": (CODE, "secrets", "random", "HIGH 8 weaker-cryptography"),
    "other secure chance": (CODE, "secrets", "random.SystemRandom()", ""),
    "a slow hash": (
        HASH,
        "scrypt(word, salt=salt)",
        "sha256(word + salt)",
        "HIGH 8 weaker-cryptography",
    ),
    "a logged password": (LOGIN, "%s', name", "%s', password", "HIGH 8 logged-secret"),
    "a logged length": (LOGIN, "%s', name", "%s', len(password)", ""),
    "a timeout": (WAIT, ", timeout=5", "", "HIGH 8 lost-timeout"),
    "a timeout set elsewhere": (
        WAIT,
        "return http.get(host, timeout=5)",
        "http.settimeout(5)\n    return http.get(host)",
        "",
    ),
    "a timeout among options": (WAIT, "timeout=5", "**OPTIONS", ""),
    "an error hidden": (
        SAVE,
        "    store.put(item)\n",
        HIDDEN.format("Exception", "pass"),
        "HIGH 8 swallowed-error",
    ),
    "an error logged": (
        SAVE,
        "    store.put(item)\n",
        HIDDEN.format("Exception", "log.exception('')"),
        "",
    ),
    "one error hidden": (
        SAVE,
        "    store.put(item)\n",
        HIDDEN.format("(KeyError, OSError)", "pass"),
        "",
    ),
    "a finally": (
        USE,
        "try:\n        c.go()\n    finally:\n        ",
        "c.go()\n    ",
        "HIGH 8 lost-cleanup",
    ),
    "a finally for a with": (
        USE,
        "try:\n        c.go()\n    finally:\n        c.close()",
        "with c:\n        c.go()",
        "",
    ),
    "a lock": (COUNT, "with self._lock:\n        ", "", "MEDIUM 7 lost-lock"),
    "endless retries": (
        WAIT,
        "    return http.get(host, timeout=5)\n",
        RETRY + "sleep(1)\n",
        "HIGH 8 endless-retry",
    ),
    "bounded retries": (
        WAIT,
        "    return http.get(host, timeout=5)\n",
        RETRY + "if late(): raise\n",
        "",
    ),
    "a query in a loop": (
        NAMES,
        ALL_PETS,
        "[name_of(db, k) for k in keys]",
        "HIGH 8 query-for-each-item",
    ),
    "a query for each batch": (NAMES, ALL_PETS, "[name_of(db, k) for k in batched(keys)]", ""),
    "a loop over a query": (NAMES, ALL_PETS, f"[n for (n,) in {ALL_PETS}]", ""),
}

EMIT = "def close(bus):\n    bus.emit('door.shut')\n"
HEAR = "@on('door.shut')\ndef dim(): ...\n"
MAKE = "def reading():\n    return {'sensor': 1, 'celsius': 2}\n"
READ = "def show(r):\n    return r['sensor'], r['celsius']\n"
STATE = "def state():\n    return 'idle'\n"
WIRES = {
    "an event": (EMIT, "shut", "closed", HEAR, "HIGH 8 orphaned-event"),
    "an event that another sends": (EMIT, "shut", "closed", HEAR + EMIT, ""),
    "an event that is built": (EMIT, "'door.shut'", "f'door.{bus.how}'", HEAR, ""),
    "a key": (MAKE, "celsius", "degrees", READ, "HIGH 7 orphaned-key"),
    "a key read from elsewhere": (MAKE, "celsius", "degrees", "def f(r): return r['celsius']", ""),
    "a key as a keyword": (
        MAKE,
        "{'sensor': 1, 'celsius': 2}",
        "dict(sensor='a', celsius=2)",
        READ,
        "",
    ),
    "a value": (
        STATE,
        "idle",
        "ready",
        "def f(): return state() == 'idle'",
        "HIGH 7 orphaned-value",
    ),
}


def concerns_in(versions):
    return safeguard_concerns(versions, changed_functions(versions))


@pytest.mark.parametrize("name", CHANGES)
def test_a_safeguard_is_lost_only_if_nothing_takes_its_place(tmp_path, name):
    *edit, expected = CHANGES[name]
    assert ", ".join(ratings(concerns_in(edited(tmp_path, *edit)))) == expected


@pytest.mark.parametrize("name", WIRES)
def test_a_string_that_nothing_makes_any_more(tmp_path, name):
    *edit, reader, expected = WIRES[name]
    assert ", ".join(ratings(concerns_in(edited(tmp_path, *edit, reader=reader)))) == expected


def test_a_check_that_moves_to_another_module_is_not_lost(tmp_path):
    source = "from rules import mine\n" + DELETE
    versions = edited(
        tmp_path, source, DENY, "    mine(user, doc)\n", rules=f"def mine(user, doc):\n{DENY}"
    )
    assert concerns_in(versions) == []
