from parcels.schemas import Parcel, due


def test_defaults():
    assert Parcel().load({"label": "a"}) == {"label": "a", "grams": 0}
    assert Parcel().dump({"label": "a"}) == {"parcel": {"label": "a", "carrier": "post"}}


def test_due():
    assert due("2024-02-29").day == 29
