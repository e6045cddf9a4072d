"""The sentences of a docstring that a property could stand for."""

import re

MIN_WORDS = 3
_END_OF_PROSE = re.compile(r"(?m)^\s*(?:>>>|```|:\w+.*:|[A-Z]\w+(?: \w+)?::?$|\w+\n\s*---)")
_SENTENCE_END = re.compile(r"(?<!e\.g\.)(?<!i\.e\.)(?<=[.!?])\s+(?=[A-Z`])")


def claims_in(docstring: str) -> list[str]:
    """The last first, and the summary only if it is alone: later sentences give the rules."""
    prose = _END_OF_PROSE.split(docstring, maxsplit=1)[0]
    paragraphs = (" ".join(paragraph.split()) for paragraph in prose.split("\n\n"))
    sentences = [each for paragraph in paragraphs for each in _SENTENCE_END.split(paragraph)]
    sentences = [sentence for sentence in sentences if len(sentence.split()) >= MIN_WORDS]
    return sentences[:0:-1] or sentences
