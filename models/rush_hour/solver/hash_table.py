"""The generated positions of a search: rows of `nodes`, indexed by a linear-probing hash table of `slots`.

node, in 32-bit words:   | COST | PARENT | NEXT in its bucket | KEY ...  |
slot, in 64 bits:        | hash of the key (31 bits) | node (32 bits) |

Node 0 is never used, so a slot with the value 0 is empty.
"""

import numpy as np
from numpy.typing import NDArray

from ...grid.jit import jit_cached, jit_inline, to_int64, to_uint64

COST, PARENT, NEXT, KEY = range(4)
NULL_NODE = 0
NODE_BITS = 32
HASH_BITS = 31
NODE_MASK = 2**NODE_BITS - 1
SLOTS_PER_NODE = 2
BYTES_PER_WORD = 4
BYTES_PER_SLOT = 8
FIBONACCI_HASH_MULTIPLIER = to_uint64(0x9E3779B97F4A7C15)

type Nodes = NDArray[np.uint32]
type Slots = NDArray[np.int64]


def get_bytes_per_state(key_word_count: int) -> int:
    """Return the memory that one node and its slots use."""
    return BYTES_PER_WORD * (KEY + key_word_count) + BYTES_PER_SLOT * SLOTS_PER_NODE


@jit_inline
def find_node(nodes: Nodes, slots: Slots, key: NDArray[np.uint32]) -> tuple[int, int, int]:
    """Return the node with `key` (`NULL_NODE` if there is none), the slot for `key`, and its hash."""
    word_count = nodes.shape[1] - KEY
    full_hash = to_uint64(key[0]) * FIBONACCI_HASH_MULTIPLIER
    for word_index in range(1, word_count):
        full_hash = (full_hash ^ key[word_index]) * FIBONACCI_HASH_MULTIPLIER
    key_hash = to_int64(full_hash >> to_uint64(64 - HASH_BITS))
    slot = _get_initial_slot(slots, key_hash)
    while slots[slot]:
        node = slots[slot] & NODE_MASK
        if slots[slot] >> NODE_BITS == key_hash and _has_key(nodes, node, key):
            return node, slot, key_hash
        slot = _get_next_slot(slots, slot)
    return NULL_NODE, slot, key_hash


@jit_inline
def _has_key(nodes: Nodes, node: int, key: NDArray[np.uint32]) -> bool:
    differing_bits = 0
    for word_index in range(nodes.shape[1] - KEY):
        differing_bits |= nodes[node, KEY + word_index] ^ key[word_index]
    return differing_bits == 0


@jit_inline
def _get_initial_slot(slots: Slots, key_hash: int) -> int:
    return to_uint64(key_hash * len(slots) >> HASH_BITS)


@jit_inline
def _get_next_slot(slots: Slots, slot: int) -> int:
    next_slot = to_int64(slot) + 1
    return to_uint64(0 if next_slot == len(slots) else next_slot)


@jit_cached
def rehash_slots(old_slots: Slots, new_slots: Slots) -> None:
    """Insert the entries of `old_slots` into the larger table `new_slots`."""
    for entry in old_slots:
        if entry:
            slot = _get_initial_slot(new_slots, entry >> NODE_BITS)
            while new_slots[slot]:
                slot = _get_next_slot(new_slots, slot)
            new_slots[slot] = entry
