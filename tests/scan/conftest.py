import pytest

from lemmacheck.scan.documents import read_document


@pytest.fixture
def paper(tmp_path):
    """Writes the files of a paper, the first of which is its main file, and reads it."""

    def read(text, name="main.tex", others=None):
        for file, content in {name: text, **(others or {})}.items():
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_document(tmp_path / name)

    return read
