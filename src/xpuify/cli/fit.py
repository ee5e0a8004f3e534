"""Estimate the memory that serving a language model takes, and suggest a context, quantization and number of cards.

examples:
  xpuify fit Qwen/Qwen3-8B --gpu b580
  xpuify fit ./my-model --gpu b70 --cards 2 --context 32768 --requests 8 --quantization fp8
"""

import argparse
from collections.abc import Callable

from xpuify.catalog.gpus import gpu, gpus
from xpuify.errors import InputError
from xpuify.fit import config, output, quantization
from xpuify.fit.advice import advise
from xpuify.fit.memory import BYTES_PER_CACHED_VALUE, OVERHEAD_GIB, Plan
from xpuify.fit.model import describe


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a hub name, a folder or a config.json")
    add("--gpu", required=True, help=f"one of {', '.join(gpus())}")
    add("--cards", metavar="N", type=_up_to(256), default=Plan.cards, help="cards that share the model (default: 1)")
    add("--context", metavar="TOKENS", type=_up_to(config.LARGEST_NUMBER), help=f"default: {Plan.context} at most")
    add("--requests", metavar="N", type=_up_to(2**20), default=Plan.requests, help="served at once (default: 1)")
    add("--quantization", choices=list(quantization.BYTES_PER_WEIGHT), help="default: the checkpoint's, else bf16")
    add("--kv-cache", choices=list(BYTES_PER_CACHED_VALUE), default=Plan.kv_cache, help="default: %(default)s")
    add("--engine", choices=list(OVERHEAD_GIB), default=Plan.engine, help="default: %(default)s")
    add("--utilization", metavar="SHARE", type=float, default=Plan.utilization, help="of memory (default: %(default)s)")
    add("--json", action="store_true", help="print JSON")


def main(options: argparse.Namespace) -> int:
    card = gpu(options.gpu)
    if not 0 < options.utilization <= 1:
        raise InputError("--utilization is a share of the card's memory; give a number above 0 and at most 1")
    if card.integrated and options.cards > 1:
        raise InputError(f"{card.name} is integrated, so a machine has only one; leave out --cards")

    settings = config.load(options.model)
    model = describe(settings)
    plan = Plan(
        card,
        cards=options.cards,
        engine=options.engine,
        quantization=options.quantization or quantization.of_checkpoint(settings),
        kv_cache=options.kv_cache,
        context=options.context or min(Plan.context, model.longest_context or Plan.context),
        requests=options.requests,
        utilization=options.utilization,
    )
    print((output.as_json if options.json else output.as_text)(options.model, advise(model, plan)))
    return 0


def _up_to(limit: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if not text.isdecimal() or not 1 <= int(text) <= limit:
            raise argparse.ArgumentTypeError(f"give a whole number from 1 to {limit}")
        return int(text)

    return count
