import marshmallow as ma
from marshmallow import fields, utils


class Parcel(ma.Schema):
    label = fields.String(required=True)
    grams = fields.Integer(missing=0)
    carrier = fields.String(default="post")

    @ma.post_dump(pass_many=True)
    def wrap(self, data, many, **kwargs):
        return {"parcels" if many else "parcel": data}


def due(text):
    return utils.from_iso_date(text)
