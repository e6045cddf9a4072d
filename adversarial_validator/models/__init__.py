"""Local models through Ollama. Importing this package loads no HTTP or model library."""

from adversarial_validator.models.opening import open_model_lists, open_models
from adversarial_validator.models.protocols import Model, SetupDialog, SilentDialog

__all__ = ["Model", "SetupDialog", "SilentDialog", "open_model_lists", "open_models"]
