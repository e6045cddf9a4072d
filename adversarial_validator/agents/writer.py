"""The Writer, which drafts a function from its description and revises it after objections."""

from collections.abc import Sequence
from dataclasses import replace

from adversarial_validator.agents.conversation import FENCE, Conversation
from adversarial_validator.agents.prompts import render_prompt
from adversarial_validator.agents.proposals import END_OF_CODE, proposal_from
from adversarial_validator.agents.signatures import signature_in
from adversarial_validator.engine.run.asking import Asker
from adversarial_validator.records import Finding, Message, Prompt, Role
from adversarial_validator.records.writing import Issue
from adversarial_validator.source.outline import Outline

TEMPERATURE = 0.3
RETRY_TEMPERATURE = 0.8
TEMPERATURES = (TEMPERATURE, RETRY_TEMPERATURE)
BODY_TOKENS = 600
SIGNATURE_TOKENS = 80
FIRST_SEED = 500
"""Far from the Generator's seeds, so that no draft is checked against a copy of itself."""


class Writer:
    def __init__(self, asker: Asker) -> None:
        self._asker = asker
        self._prompts_made = 0

    def signature(self, description: str, name: str | None) -> str | None:
        self._asker.announce(Role.WRITER, "choosing a signature")
        request = (Message("user", render_prompt("signature", description=description)),)
        opening = f"{FENCE}def {name}(" if name else f"{FENCE}def"
        prompt = Prompt(request, SIGNATURE_TOKENS, 0, 0, opening, ("\n ", "\n\n"))
        tries = [self._with_new_seed(prompt, temperature) for temperature in TEMPERATURES]
        return self._asker.insist(Role.WRITER, tries, lambda reply: signature_in(reply.text, name))

    def draft(self, stub: Outline) -> Outline | None:
        self._asker.announce(Role.WRITER, "drafting the function")
        return self._ask_for_body(Conversation.about(stub, "").blind_rewrite(0, 0), stub)

    def revise(
        self, stub: Outline, code: Outline, findings: Sequence[Finding], issues: Sequence[Issue]
    ) -> Outline | None:
        self._asker.announce(Role.WRITER, "revising against the objections")
        request = render_prompt("revise", findings=findings, issues=issues)
        return self._ask_for_body(Conversation.about(code, "").revision(request, 0, 0), stub)

    def start_afresh(self, stub: Outline) -> Outline | None:
        """Write a new draft without showing the old one, which a small model tends to copy."""
        self._asker.announce(Role.WRITER, "starting afresh")
        prompt = self._for_body(Conversation.about(stub, "").blind_rewrite(0, 0), RETRY_TEMPERATURE)
        return self._asker.ask(Role.WRITER, [prompt], lambda reply: proposal_from(reply, stub))

    def _ask_for_body(self, prompt: Prompt, stub: Outline) -> Outline | None:
        tries = [self._for_body(prompt, temperature) for temperature in TEMPERATURES]
        return self._asker.insist(Role.WRITER, tries, lambda reply: proposal_from(reply, stub))

    def _for_body(self, prompt: Prompt, temperature: float) -> Prompt:
        longer = replace(prompt, max_tokens=max(prompt.max_tokens, BODY_TOKENS), stop=END_OF_CODE)
        return self._with_new_seed(longer, temperature)

    def _with_new_seed(self, prompt: Prompt, temperature: float) -> Prompt:
        seed = self._asker.seed(FIRST_SEED + self._prompts_made)
        self._prompts_made += 1
        return replace(prompt, temperature=temperature, seed=seed)
