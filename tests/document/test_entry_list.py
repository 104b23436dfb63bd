from dsh_tui.document.entries import UserEntry
from dsh_tui.document.entry_list import EntryList


def listed(*keys):
    entries = EntryList()
    for key in keys:
        entries = entries.upsert(UserEntry(key, key))
    return entries


def test_an_update_keeps_the_place_and_leaves_the_old_list_alone():
    before = listed("a", "b")
    after = before.upsert(UserEntry("a", "changed"))
    assert [entry.text for entry in after] == ["changed", "b"]
    assert [entry.text for entry in before] == ["a", "b"]


def test_a_removed_entry_comes_back_at_the_end():
    entries = listed("a", "b").remove("a").upsert(UserEntry("a", "again"))
    assert [entry.id for entry in entries] == ["b", "a"]
    assert [entry.id for entry in entries.after("b")] == ["a"]


def test_the_changes_since_an_ancestor_leave_out_what_is_older():
    before = listed("a", "b", "c", "d")
    after = before.upsert(UserEntry("d", "longer")).remove("b").upsert(UserEntry("e", "e"))
    assert after.changed_since(before) == {"d", "b", "e"}


def test_an_unrelated_list_has_no_known_changes():
    assert listed("a").changed_since(listed("a")) is None
