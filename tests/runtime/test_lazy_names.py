import pytest

import migrator
import runtime


@pytest.mark.parametrize("package", [migrator, runtime])
def test_a_package_has_each_of_its_public_names_and_lists_them(package):
    assert all(getattr(package, name) is not None for name in package.__all__)
    assert set(package.__all__) <= set(dir(package))


@pytest.mark.parametrize("package", [migrator, runtime])
def test_a_name_that_a_module_only_imports_is_not_public(package):
    with pytest.raises(AttributeError, match="has no attribute 'dataclass'"):
        _ = package.dataclass
