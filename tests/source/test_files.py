import pytest

from adversarial_validator.source.files import decode_prose


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["", "€", "café", "A naïve “sum”, in £.\nEl año", "coding: gbk é"])
def test_prose_is_read_however_it_was_saved(text, encoding):
    assert decode_prose(text.replace("\n", "\r\n").encode(encoding)) == text


def test_prose_with_bytes_that_fit_no_usual_encoding_still_opens():
    assert decode_prose(b"sum \x81\x8d caf\xe9").endswith("café")
