"""Reading nvcc's command line."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from xpuify.errors import InputError, XpuifyError
from xpuify.translate.frontend import Settings
from xpuify.translate.frontend.settings import system_includes

# Each option's spellings. A trailing `=` marks one that takes a value; the last spelling is its name here.
_HONOURED = """
    -o,--output-file=  -c,--compile  -dc,--device-c  -dw,--device-w  -dlink,--device-link  -link,--link  -lib,--lib
    -E,--preprocess  -M,--generate-dependencies  -MM,--generate-nonsystem-dependencies  -run,--run
    -MD,--generate-dependencies-with-compile  -MMD,--generate-nonsystem-dependencies-with-compile
    -MF,--dependency-output=  -MT,--dependency-target-name=  -MP,--generate-dependency-targets
    -I,--include-path=  -isystem,--system-include=  -D,--define-macro=  -U,--undefine-macro=  -include,--pre-include=
    -l,--library=  -L,--library-path=  -shared,--shared  -x,--x=  -std,--std=  -O,--optimize=  -g,--debug
    -ccbin,--compiler-bindir=  -Xcompiler,--compiler-options=  -Xlinker,--linker-options=  -odir,--output-directory=
    -arch,--gpu-architecture=  -gencode,--generate-code=  -rdc,--relocatable-device-code=  -optf,--options-file=
    -use_fast_math,--use_fast_math  -prec-div,--prec-div=  -prec-sqrt,--prec-sqrt=  -fmad,--fmad=
    -default-stream,--default-stream=  -w,--disable-warnings  -Werror,--Werror=  -run-args,--run-args=
    -forward-unknown-to-host-compiler,--forward-unknown-to-host-compiler  -forward-unknown-opts,--forward-unknown-opts
    -forward-unknown-to-host-linker,--forward-unknown-to-host-linker  -v,--verbose  -V,--version  -h,--help
    -arch-ls,--list-gpu-arch  -code-ls,--list-gpu-code  --ahead-of-time  --allow-refused  --gpu=  --dump=  --home
    --precompile=
"""
# These tune NVIDIA's own tools, or allow what is always allowed here. None changes what a program computes, but for
# -ftz, which permits a loss of accuracy that is not taken.
_WITHOUT_EFFECT = """
    -G,--device-debug  -lineinfo,--generate-line-info  -m64,--m64  -m,--machine=  -code,--gpu-code=  -ftz,--ftz=
    -Xptxas,--ptxas-options=  -Xnvlink,--nvlink-options=  -Xfatbin,--fatbin-options=  -Xcudafe,--cudafe-options=
    -Xcicc,--cicc-options=  -maxrregcount,--maxrregcount=  -t,--threads=  -split-compile,--split-compile=
    -expt-relaxed-constexpr,--expt-relaxed-constexpr  -expt-extended-lambda,--expt-extended-lambda
    -extended-lambda,--extended-lambda  -cudart,--cudart=  -cudadevrt,--cudadevrt=  -restrict,--restrict
    -keep,--keep  -keep-dir,--keep-dir=  -save-temps,--save-temps  -res-usage,--resource-usage  -dlto,--dlink-time-opt
    -Wno-deprecated-gpu-targets,--Wno-deprecated-gpu-targets  -Wno-deprecated-declarations,--Wno-deprecated-declarations
    -Wreorder,--Wreorder  -Wext-lambda-captures-this,--Wext-lambda-captures-this  -src-in-ptx,--source-in-ptx
    -diag-suppress,--diag-suppress=  -diag-warn,--diag-warn=  -diag-error,--diag-error=  -err-no,--display-error-number
    -allow-unsupported-compiler,--allow-unsupported-compiler  -extra-device-vectorization,--extra-device-vectorization
    -no-compress,--no-compress  -compress-mode,--compress-mode=  -dopt,--dopt=  -objtemp,--objdir-as-tempdir
    -static-global-template-stub,--static-global-template-stub=  -ftemplate-backtrace-limit,--ftemplate-backtrace-limit=
    -device-entity-has-hidden-visibility,--device-entity-has-hidden-visibility=  -use-local-env,--use-local-env
"""
_FOR_NVIDIA_ONLY = "-ptx,--ptx  -cubin,--cubin  -fatbin,--fatbin  -optix-ir,--optix-ir  -ltoir,--ltoir"


def _spellings(table: str) -> dict[str, tuple[str, bool]]:
    entries = ((entry.rstrip("=").split(","), entry.endswith("=")) for entry in table.split())
    return {spelling: (names[-1][2:], takes_value) for names, takes_value in entries for spelling in names}


_OPTIONS = _spellings(_HONOURED + _WITHOUT_EFFECT + _FOR_NVIDIA_ONLY)
_JOINED = ("-isystem", "-I", "-D", "-U", "-l", "-L", "-O", "-o", "-t")  # The value may follow with nothing between.
_PREPROCESSOR = {"include-path": "-I", "system-include": "-isystem", "define-macro": "-D", "undefine-macro": "-U"}
_PREPROCESSOR |= {"pre-include": "-include"}
_DEPENDENCIES = {"generate-dependencies-with-compile": "-MD", "generate-nonsystem-dependencies-with-compile": "-MMD"}
_DEPENDENCIES |= {"dependency-output": "-MF", "dependency-target-name": "-MT", "generate-dependency-targets": "-MP"}
_DEEPEST_OPTIONS_FILE = 16


@dataclass
class Options:
    given: list[tuple[str, str]] = field(default_factory=list)  # Names and values in order. A file's name is "input".

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.given)

    def all(self, *names: str) -> list[str]:
        return [value for name, value in self.given if name in names]

    def last(self, name: str, default: str = "") -> str:
        return [default, *self.all(name)][-1]

    def switch(self, name: str, default: bool) -> bool:
        value = self.last(name, str(default).lower())
        if value not in ("true", "false"):
            raise InputError(f"--{name} takes true or false, not {value!r}")
        return value == "true"

    def forwarded(self, name: str) -> list[str]:
        """The words of -Xcompiler or -Xlinker, which commas or spaces separate."""
        return [word for value in self.all(name) for part in _listed(value) for word in shlex.split(part)]

    def host_flags(self) -> list[str]:
        flags = [f"-O{level}" for level in self.all("optimize")[-1:]] + ["-g"] * self.has("debug")
        return flags + self.forwarded("compiler-options") + self.all("unknown")

    def preprocessor_flags(self) -> list[str]:
        pairs = [(_PREPROCESSOR[name], value) for name, value in self.given if name in _PREPROCESSOR]
        flags = [flag for option, value in pairs for each in _listed(value) for flag in _behind_ours(option, each)]
        return flags + ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1"] * (self.last("default-stream") == "per-thread")

    def dependency_flags(self) -> list[str]:
        return [
            word for name, value in self.given if name in _DEPENDENCIES for word in (_DEPENDENCIES[name], value) if word
        ]

    def settings(self) -> Settings:
        fast = self.has("use_fast_math")
        asked = re.findall(r"(?:sm|compute)_(\d+)", " ".join(self.all("gpu-architecture", "generate-code")))
        host = self.host_flags()
        is_preprocessor = re.compile(r"-[DUI].").match
        return Settings(
            preprocessor=self.preprocessor_flags() + [each for each in host if is_preprocessor(each)],
            host=[each for each in host if not is_preprocessor(each)],
            warnings=["-w"] * self.has("disable-warnings"),
            standard=self.last("std", "c++17"),
            architecture=75 if asked and max(map(int, asked)) < 80 else 80,
            fast_math=fast,
            precise_division=self.switch("prec-div", not fast),
            precise_square_root=self.switch("prec-sqrt", not fast),
            contract=self.switch("fmad", True),
            relocatable=self.has("device-c") or self.switch("relocatable-device-code", False),
            ahead_of_time=self.has("ahead-of-time"),
            allow_refused=self.has("allow-refused"),
            precompiled=self.all("precompile"),
        )


def parse(arguments: Sequence[str]) -> Options:
    options = Options(list(_read(arguments, depth=0)))
    unknown = options.all("unknown")
    if unknown and not any(name.startswith("forward-unknown") for name, _ in options.given):
        raise InputError(f"unknown option {unknown[0]}; if it is for the host compiler, write -Xcompiler {unknown[0]}")
    for name, _ in _spellings(_FOR_NVIDIA_ONLY).values():
        if options.has(name):
            raise XpuifyError(
                f"--{name} makes code for NVIDIA's driver to load, which an Intel GPU cannot run; "
                "compile the kernels into the program, and launch them with <<<...>>>"
            )
    return options


def _read(arguments: Sequence[str], depth: int) -> Iterator[tuple[str, str]]:
    words = iter(arguments)
    for word in words:
        name, value = _option(word, words) if word.startswith("-") else ("input", word)
        if name != "options-file":
            yield name, value
        elif depth == _DEEPEST_OPTIONS_FILE:
            raise InputError(f"options files include each other more than {depth} deep; does {value} include itself?")
        else:
            for file in _listed(value):
                yield from _read(shlex.split(Path(file).read_text(encoding="utf-8-sig")), depth + 1)


def _option(word: str, rest: Iterator[str]) -> tuple[str, str]:
    spelling, equals, value = word.partition("=")
    if spelling not in _OPTIONS:
        prefix = next((each for each in _JOINED if word.startswith(each)), None)
        is_joined = prefix and (prefix not in ("-t", "-O") or word[2:].isdigit())
        return (_OPTIONS[prefix][0], word.removeprefix(prefix)) if prefix and is_joined else ("unknown", word)
    name, takes_value = _OPTIONS[spelling]
    if equals and not takes_value:
        return "unknown", word
    if takes_value and not equals and not (value := next(rest, "")):
        raise InputError(f"{word} needs a value")
    return name, value


def _behind_ours(option: str, value: str) -> list[str]:
    """Makefiles name /usr/local/cuda/include. NVIDIA's headers must not be found there, but other libraries' may be."""
    is_toolkit = option in ("-I", "-isystem") and Path(value, "cuda_runtime_api.h").exists()
    if is_toolkit and not Path(value, "xpuify").exists():
        # Debian's toolkit is in /usr/include, which must stay behind the C++ library's headers.
        has_libc = Path(value, "stdlib.h").exists()
        return [*system_includes()[:2], f"-idirafter{value}" if has_libc else f"-isystem{value}"]
    return [option + value]


def _listed(value: str) -> list[str]:
    """A list's items. A comma is kept if it is escaped or quoted, or belongs to a flag such as -Wl,x."""
    if value.startswith(("-Wl,", "-Wa,", "-Wp,")):
        return [value]
    return [each.replace("\\,", ",") for each in re.findall(r'(?:\\.|"[^"]*"|\([^)]*\)|[^,])+', value)]
