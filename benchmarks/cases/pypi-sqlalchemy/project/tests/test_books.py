from shelf import books, db


def test_round_trip():
    db.create()
    books.add("Emma")
    assert books.titles() == ["Emma"]
    assert books.tables() == ["books"]
