"""Finding a model's `config.json`, and reading its fields with care."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xpuify.errors import InputError, XpuifyError

LARGEST_FILE = 16 * 2**20
LARGEST_NUMBER = 2**31
MOST_LAYERS = 10_000

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


@dataclass(frozen=True)
class Config:
    """Where a field has had several names, each method takes them all. A null counts as absent."""

    fields: dict[str, Any]

    def number(self, *names: str, default: int | None = None, least: int = 1) -> int:
        name, value = self._first(names)
        if value is None or value == "auto":
            if default is None:
                raise InputError(f"config.json lacks {name!r}; give the model's own, complete config.json")
            return default
        if type(value) is not int or not least <= value <= LARGEST_NUMBER:
            raise _wrong(name, value, f"a whole number from {least} to {LARGEST_NUMBER}")
        return value

    def flag(self, name: str | bool) -> bool:
        """A field's truth. An architecture with no such field gives the truth itself in place of a name."""
        return name if isinstance(name, bool) else bool(self._typed(name, bool, "true or false"))

    def text(self, name: str) -> str:
        return str(self._typed(name, str, "a string") or "")

    def entries(self, name: str) -> list[Any]:
        return list(self._typed(name, list, "a list") or [])

    def section(self, name: str) -> "Config":
        return Config(self._typed(name, dict, "an object") or {})

    def with_defaults(self, **defaults: Any) -> "Config":
        return Config(defaults | self.fields)

    def layers(self, *names: str) -> range:
        count = self.number(*names)
        if count > MOST_LAYERS:
            raise _wrong(names[0], count, f"at most {MOST_LAYERS}")
        return range(count)

    def _first(self, names: tuple[str, ...]) -> tuple[str, Any]:
        return next(
            ((name, self.fields[name]) for name in names if self.fields.get(name) is not None), (names[0], None)
        )

    def _typed(self, name: str, kind: type, expected: str) -> Any:
        value = self.fields.get(name)
        if value is not None and not isinstance(value, kind):
            raise _wrong(name, value, expected)
        return value


def _wrong(name: str, value: object, expected: str) -> InputError:
    return InputError(f"config.json has {name!r} as {value!r:.60}; correct it to {expected}")


def load(model: str) -> Config:
    """The configuration of a folder, a file, or a model on the Hugging Face hub."""
    path = _locate(model)
    with path.open("rb") as file:
        data = file.read(LARGEST_FILE + 1)
    if len(data) > LARGEST_FILE:
        raise InputError(f"{path} is over {LARGEST_FILE >> 20} MiB; give the model's config.json, not its weights")
    try:
        fields = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON ({error}); give the model's config.json") from None
    if not isinstance(fields, dict):
        raise InputError(f"{path} holds no JSON object; give the model's config.json")
    return Config(fields)


def _locate(model: str) -> Path:
    path = Path(model)
    if path.is_dir():
        if (path / "model_index.json").is_file():
            raise InputError(f"{model} is a diffusion pipeline; fit sizes only language models")
        if not (path / "config.json").is_file():
            raise InputError(f"{model} holds no config.json; give the folder that the model was saved to")
        return path / "config.json"
    if path.exists():
        return path
    if path.suffix == ".json" or not _HUB_NAME.fullmatch(model):
        raise InputError(f"{model} does not exist; give a folder, a config.json, or a hub name such as Qwen/Qwen3-8B")
    return _download(model)


def _download(name: str) -> Path:
    try:
        from huggingface_hub import errors, hf_hub_download
    except ImportError:
        raise InputError(f"{name} is no local path, and hub names need `pip install 'xpuify[hub]'`") from None
    try:
        return Path(hf_hub_download(name, "config.json"))
    except errors.LocalEntryNotFoundError:
        raise XpuifyError(f"cannot get {name} from the hub; check the network, or give a saved config.json") from None
    except errors.GatedRepoError:
        raise InputError(f"{name} is gated; accept its licence on the hub, then run `hf auth login`") from None
    except errors.EntryNotFoundError:
        raise InputError(f"{name} has no config.json; for a GGUF file or an adapter, name its base model") from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise InputError(
            f"{name} is no local path, nor a model on the hub; if it is private, run `hf auth login`"
        ) from None
    except errors.HfHubHTTPError as error:
        raise XpuifyError(f"the hub answered {error.response.status_code} for {name}; try again later") from None
