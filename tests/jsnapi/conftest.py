import pytest

from napi_py.jsnapi import VM, JSNApi, LocalScope, ffi, lib


@pytest.fixture(scope="package", autouse=True)
def _built_in_classes():
    """They are made on first use and stay, which the check for leaks must not count."""
    with VM() as vm:
        JSNApi.GetGlobalObject(vm)


@pytest.fixture
def vm():
    """A VM with a scope open. The test must leave no other scope open and nothing pending."""
    with VM() as vm:
        with LocalScope(vm):
            yield vm
        assert not JSNApi.HasPendingException(vm)


@pytest.fixture
def env_stats():
    def read(vm):
        stats = ffi.new("ark_env_stats *")
        vm.check(lib.ark_get_env_stats(vm.env, stats))
        return stats

    return read
