import random

import pytest

from histree.engine.rows import MAX_KEY, MAX_VALUE, Rows
from histree.engine.saving.fields import Saved


def filled(seed, keys):
    """Rows and dicts after the same random changes, which are checked on the way."""
    chance, rows, dicts = random.Random(seed), Rows(), []
    for _ in range(3000):
        if not dicts or chance.random() < 0.01:
            assert rows.add_row() == len(dicts)
            dicts.append({})
        row, key, amount = chance.randrange(len(dicts)), chance.choice(keys), chance.randrange(1, 1000)
        assert rows.get(row, key, -1) == dicts[row].get(key, -1)
        if chance.random() < 0.3:
            rows.put(row, key, amount)
            dicts[row][key] = amount
        else:
            assert rows.add(row, key, amount) == dicts[row].get(key, 0)
            dicts[row][key] = dicts[row].get(key, 0) + amount
    return rows, dicts


@pytest.mark.parametrize("keys", [range(3), range(70), range(MAX_KEY + 1), [0, 2, 3, MAX_KEY]])
def test_rows_behave_as_sorted_dicts(keys):
    rows, dicts = filled(0, keys)
    assert [list(rows.as_dict(row).items()) for row in range(rows.rows())] == [sorted(d.items()) for d in dicts]


def test_the_greatest_value_does_not_spill_into_its_key():
    rows = Rows()
    rows.put(rows.add_row(), MAX_KEY, MAX_VALUE)
    assert rows.as_dict(0) == {MAX_KEY: MAX_VALUE}


def test_loaded_rows_have_the_same_content_and_count_the_same_bytes():
    rows, dicts = filled(1, range(70))
    loaded = Rows.load(Saved(rows.dump()), len(dicts), 70)
    assert [loaded.as_dict(row) for row in range(loaded.rows())] == dicts
    slots = sum(1 << (len(entries) - 1).bit_length() for entries in dicts if entries)
    assert loaded.bytes_used() == rows.bytes_used() == 8 * (len(dicts) + slots)
