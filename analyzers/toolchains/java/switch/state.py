"""Where tests could leave something for one another. A doubt counts as state, which costs only time."""

import re

from analyzers.toolchains.java.switch.spelling import TOKEN

_STATELESS_LIBRARY = re.compile(
    r"/(junit|hamcrest|opentest4j|apiguardian|jspecify|jcip-annotations)[^/]*\.jar$"
)
# Parts of the JDK that keep what they are given, and that the server does not put back.
_IN_THE_JDK = re.compile(
    r"\bjavax\.|\bjava\.(awt|beans|lang\.management|net|rmi|security|sql|util\.(logging|prefs))\b"
    r"|\b(setSecurityManager|loadLibrary|setAccessible|FileSystems|FileLock|ForkJoinPool|ExtensionContext)\b"
)
_STATIC_FIELD = re.compile(r"(?<!import )\b(?:final\s+)?static\b[^;(){}=]*(?:;|=[^;]*)")
_CONSTANT = re.compile(
    r"(static\s+final|final\s+static)\s+(byte|short|int|long|char|float|double|boolean|String|Pattern)\s+\w+\s*=[^=]*"
)
_SHARED_OTHERWISE = re.compile(
    r"\binterface\b[^=]*=|\b(enum|(set|clear)Propert\w+|getProperties|setDefault\w*|set(In|Out|Err)|intern"
    r"|Thread(?!\.currentThread\(\)\s*\.getContextClassLoader)"
    r"|\w*Executor\w*|Timer|CompletableFuture|Process\w*|Runtime)\b"
)
_WRITES = re.compile(
    r"\b(Files|File(OutputStream|Writer)|Print(Stream|Writer)|RandomAccessFile|FileChannel"
    r"|mkdirs?|delete|renameTo|createNewFile)\b"
)
_PRIVATE_FILES = re.compile(r"\b(createTemp\w+|TemporaryFolder|TempDir)\b")


def library_keeps_state(class_path_entry: str) -> bool:
    return class_path_entry.endswith(".jar") and not _STATELESS_LIBRARY.search(class_path_entry)


def outlives_a_run(source: str) -> bool:
    """Whether it could leave state that a new class loader does not end."""
    return bool(_IN_THE_JDK.search(source))


def outlives_a_test_class(source: str) -> bool:
    """Whether it could carry a mutant's effect to a test class that never reaches the mutant."""
    code = TOKEN.sub(b" ", source.encode()).decode()
    has_variables = not all(map(_CONSTANT.fullmatch, _STATIC_FIELD.findall(code)))
    writes = _WRITES.search(code) and not _PRIVATE_FILES.search(code)
    return bool(has_variables or writes or _SHARED_OTHERWISE.search(code))
