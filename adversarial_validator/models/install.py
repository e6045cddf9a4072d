"""Installs our own copy of Ollama from conda-forge. It needs no conda and no administrator."""

import shutil
import sys
from pathlib import Path

from adversarial_validator.errors import ModelError
from adversarial_validator.models.locations import cache_root
from adversarial_validator.models.protocols import SetupDialog

# The GPU builds are far larger. This series also converts safetensors on any machine.
_PACKAGE = "ollama 0.24.* cpu*"
_CHANNEL = "conda-forge"
_BY_HAND = "or install Ollama yourself from ollama.com"


def own_program(dialog: SetupDialog, reason: str) -> Path:
    """Return the path of our copy. If it is missing, install it once the user agrees."""
    folder = cache_root() / "ollama"
    finished = folder / ".complete"
    if finished.exists() and (program := _program_in(folder)):
        return program
    question = f"{reason} Download its CPU build (about 25 MB) from {_CHANNEL} into {folder}?"
    if not dialog.confirm(question):
        raise ModelError(f"{reason} Run `advval setup --yes`, {_BY_HAND}.")
    try:
        with dialog.progress("Installing Ollama"):
            _install_into(folder)
        finished.touch()
    except Exception as error:  # py-rattler's errors share no narrower base.
        raise ModelError(
            f"Ollama could not be installed from {_CHANNEL}: {error}. "
            f"Check the network and run `advval setup`, {_BY_HAND}."
        ) from error
    if program := _program_in(folder):
        return program
    raise ModelError(f"{folder} holds no Ollama. Delete it and run `advval setup`, {_BY_HAND}.")


def _program_in(folder: Path) -> Path | None:
    is_windows = sys.platform == "win32"
    places = ["Library/bin/ollama.exe", "bin/ollama.exe"] if is_windows else ["bin/ollama"]
    return next((folder / place for place in places if (folder / place).is_file()), None)


def _install_into(folder: Path) -> None:
    import asyncio

    import rattler

    async def solve_and_install() -> None:
        downloads = cache_root() / "packages"
        records = await rattler.solve(
            [_CHANNEL],
            [_PACKAGE],
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, folder, cache_dir=downloads, show_progress=False)

    shutil.rmtree(folder, ignore_errors=True)  # What an interrupted install left.
    asyncio.run(solve_and_install())
