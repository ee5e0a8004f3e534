"""Copy and fill random boxes through the shared runtime, and compare with NumPy. A process of its own runs this."""

import ctypes
import sys
from ctypes import c_int, c_size_t, c_void_p

import numpy
from hypothesis import given, settings, strategies

cuda = ctypes.CDLL(sys.argv[1])
INFER_DIRECTION = 4


def struct(*fields):
    return type("Struct", (ctypes.Structure,), {"_fields_": [(f"field{i}", kind) for i, kind in enumerate(fields)]})


Triple = struct(c_size_t, c_size_t, c_size_t)
Pitched = struct(c_void_p, c_size_t, c_size_t, c_size_t)
Copy = struct(c_void_p, Triple, Pitched, c_void_p, Triple, Pitched, Triple, c_int)

triples = strategies.tuples(*[strategies.integers(0, 3)] * 3)
margins = strategies.just((0, 0, 0)) | triples


def volume(box, before, after, seed):
    """A pinned (z, y, x) array that holds the box with margins, and the box's place in it."""
    shape = [max(1, sum(sizes)) for sizes in zip(box, before, after, strict=True)]
    pointer = ctypes.POINTER(ctypes.c_uint8)()
    assert cuda.cudaMallocHost(ctypes.byref(pointer), c_size_t(int(numpy.prod(shape)))) == 0
    array = numpy.ctypeslib.as_array(pointer, shape)
    array[:] = numpy.random.default_rng(seed).integers(0, 256, shape)
    return array, tuple(slice(start, start + size) for start, size in zip(before, box, strict=True))


def pitched(array, address):
    return Pitched(address, array.shape[2], array.shape[2], array.shape[1])


@settings(derandomize=True, deadline=None, database=None, max_examples=100)
@given(triples, margins, margins, margins, margins)
def check(box, source_before, source_after, target_before, target_after):
    source, source_box = volume(box, source_before, source_after, 1)
    target, target_box = volume(box, target_before, target_after, 2)
    expected = target.copy()

    expected[target_box] = source[source_box]
    from_side = None, Triple(*source_before[::-1]), pitched(source, source.ctypes.data)
    to_side = None, Triple(*target_before[::-1]), pitched(target, target.ctypes.data)
    assert cuda.cudaMemcpy3D(ctypes.byref(Copy(*from_side, *to_side, Triple(*box[::-1]), INFER_DIRECTION))) == 0
    assert (target == expected).all()

    expected[target_box] = 7
    assert cuda.cudaMemset3D(pitched(target, target[target_box].ctypes.data), 7, Triple(*box[::-1])) == 0
    assert (target == expected).all()


check()
print("agreed")
