"""Look a block of rows up in the store, and add the missing ones as they are computed."""

from collections.abc import Sequence
from typing import Any

from bertscore.metric.signature import Signature
from bertscore.options.inputs import Row
from bertscore.storage.store import Store, key_of


class StoredBlock:
    """The records of some rows under one signature. A record is any value that JSON can hold."""

    def __init__(self, store: Store, signature: Signature, rows: Sequence[Row]) -> None:
        self._store = store
        self._signature = str(signature)
        self._keys = [key_of(row.identity()) for row in rows]
        self._records = store.read(self._signature, self._keys)
        self.missing = [index for index, key in enumerate(self._keys) if key not in self._records]
        self._waiting = iter(self.missing)

    def add(self, records: Sequence[Any]) -> None:
        """Save the records of the next rows in `missing`."""
        fresh = {self._keys[next(self._waiting)]: record for record in records}
        self._store.write(self._signature, fresh)
        self._records |= fresh

    def records(self) -> list[Any]:
        """One for each row, once all that were missing have been added."""
        return [self._records[key] for key in self._keys]
