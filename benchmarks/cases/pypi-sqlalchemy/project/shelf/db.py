import sqlalchemy as sa

engine = sa.create_engine("sqlite://")
metadata = sa.MetaData(bind=engine)
books = sa.Table("books", metadata, sa.Column("title", sa.String))


def create():
    metadata.create_all()
