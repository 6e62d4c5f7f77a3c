from sqlalchemy import select

from .db import books, engine


def add(title):
    with engine.begin() as connection:
        connection.execute(books.insert().values(title=title))


def titles():
    query = select([books.c.title])
    with engine.connect() as connection:
        return [row[0] for row in connection.execute(query)]


def tables():
    return engine.table_names()
