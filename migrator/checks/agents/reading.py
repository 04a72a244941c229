"""A component's values as one release reads them."""

from migrator.findings import Location
from migrator.mlagents.layouts import Layout, is_in
from migrator.mlagents.releases import Release
from migrator.mlagents.values import ComponentValues
from migrator.unity.asset import malformed
from migrator.unity.hierarchy import Object
from migrator.unity.values import BadValueError


class Reading(ComponentValues):
    """`overridden` collects those of the places asked for that are overrides."""

    def __init__(self, component: Object, layout: Layout, release: Release, overridden: set[Location]) -> None:
        super().__init__(component, layout)
        self.release, self._overridden = release, overridden

    def release_has(self, name: str) -> bool:
        return name in self.layout.by_any_name and is_in(self.layout[name], self.release)

    def number(self, path: str) -> int:
        try:
            return super().number(path)
        except BadValueError as fault:
            raise malformed(self.set_at(path), str(fault)) from None

    def is_on(self, path: str) -> bool:
        return self.release_has(path.partition(".")[0]) and self.number(path) != 0

    def text(self, path: str) -> str:
        return value if isinstance(value := self.get(path), str) else ""

    def places(self, *paths: str) -> tuple[Location, ...]:
        places = [self.set_at(path) for path in paths]
        self._overridden.update(place for place, path in zip(places, paths, strict=True) if self.overrides_of(path))
        return tuple(dict.fromkeys(places))
