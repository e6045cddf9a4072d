from adversarial_validator.sandbox import Program, Sandbox
from tests.sandbox.programs import values, write_files

SOURCE = """
CODES = {}
def code_of(region):
    __import__(f"phone.{region}")
    return CODES.get(region)
"""


def test_a_module_that_registers_itself_on_first_use_does_so_for_every_call(tmp_path):
    region = "from phone import CODES\nCODES['gb'] = 44"
    write_files(tmp_path, {"phone/__init__.py": SOURCE, "phone/gb.py": region})
    program = Program(SOURCE, "code_of", tmp_path / "phone/__init__.py", "phone", tmp_path)
    with Sandbox() as sandbox:
        outcomes = sandbox.run(program, ["code_of('gb')", "CODES", "code_of('gb')"])
    assert values(outcomes) == ["44", "{}", "44"]
