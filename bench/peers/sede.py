"""The Data Explorer's columns of posts, in its order, with their SQL types."""

import re

NAMES = """Id PostTypeId AcceptedAnswerId ParentId CreationDate DeletionDate Score ViewCount Body OwnerUserId
    OwnerDisplayName LastEditorUserId LastEditorDisplayName LastEditDate LastActivityDate Title Tags AnswerCount
    CommentCount FavoriteCount ClosedDate CommunityOwnedDate ContentLicense""".split()


def type_of(name):
    if name.endswith("Date"):
        return "TIMESTAMP"
    return "BIGINT" if name.endswith(("Id", "Count", "Score")) else "VARCHAR"


POST_COLUMNS = {name: type_of(name) for name in NAMES}


def snake_case(name):
    return re.sub(r"\B([A-Z])", r"_\1", name).lower()
