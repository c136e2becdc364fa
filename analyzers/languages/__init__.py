"""One module per language, mostly tables. Nothing here imports a parser."""

import re

from analyzers.languages import clojure, go, java, python, rust, typescript
from analyzers.languages.model import TEST_FOLDERS, Language

LANGUAGES: dict[str, Language] = {
    module.LANGUAGE.name: module.LANGUAGE for module in (python, typescript, go, rust, java, clojure)
}
_BY_EXTENSION = {
    extension: language for language in LANGUAGES.values() for extension in language.files.grammars
}


def rules_for(path: str) -> Language | None:
    language = _BY_EXTENSION.get(path[path.rfind(".") :])
    return None if language is None or path.endswith(language.files.not_code) else language


def language_of(path: str) -> str | None:
    language = rules_for(path)
    return language.name if language else None


def is_test(path: str) -> bool:
    """Judged by the root-relative path, so a checkout below a folder named `test` is no test."""
    language = rules_for(path)
    return re.search(language.files.tests if language else TEST_FOLDERS, path) is not None
