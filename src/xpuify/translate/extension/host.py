"""An extension's C++ files, through clang. With torch's headers ready parsed it takes a seventh of g++'s time."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from xpuify.translate import toolchain
from xpuify.translate.frontend import precompiled, settings

_PREPROCESSOR = ("-isystem", "-I", "-D", "-U")
_FILES = ("-o", "-MF", "-MT", "-MQ")
# clang's OpenMP needs a library that torch does not load, so an object that uses it is left to the project's compiler.
_OPENMP = re.compile(rb"\0(__kmpc_|omp_[gsi])")
# These make code that needs the help of the same compiler when it is linked.
_INSTRUMENTS = ("-fsanitize=", "-fprofile-", "--coverage", "-ftest-coverage")


def compiled_by_clang(arguments: Sequence[str], source: Path, output: Path, headers: Sequence[str]) -> bool:
    """Try a g++ command line. The project's own compiler has the last word on whatever does not work here."""
    if b"pragma omp" in source.read_bytes() or any(word.startswith(_INSTRUMENTS) for word in arguments):
        return False
    preprocessor, language, files = _sorted([word for word in arguments if word != str(source)])
    preprocessor += settings.system_includes()
    if not any(flag.startswith("-std=") for flag in language):
        language.append("-std=gnu++17")
    clang = [*toolchain.clang(), *settings.AS_GCC, "-x", "c++", *language, "-fopenmp", *settings.openmp_headers()]
    if not (ready := precompiled.library_flags(clang, preprocessor, headers)):
        return False
    # Under -ffast-math, g++ still lets a program compare with infinity, and many do.
    lenient = ["-fhonor-infinities", "-fhonor-nans", "-w", *settings.tolerated()]
    done = subprocess.run([*clang, *ready, *preprocessor, *lenient, *files, source], capture_output=True)
    return done.returncode == 0 and not _OPENMP.search(output.read_bytes())


def _sorted(arguments: Sequence[str]) -> tuple[list[str], list[str], list[str]]:
    """The flags for the preprocessor, each as one word; those for the compiler; and those that say what to write."""
    preprocessor, language, files = [], [], []
    words = iter(arguments)
    for word in words:
        if word.startswith(_PREPROCESSOR):
            preprocessor.append(word + next(words, "") if word in _PREPROCESSOR else word)
        elif word.startswith((*_FILES, "-M")) or word == "-c":
            files += [word, next(words, "")] if word in _FILES else [word]
        elif not word.startswith(settings.LEFT_OUT):
            language.append(word)
    return preprocessor, language, files
