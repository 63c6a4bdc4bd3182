import ctypes
import faulthandler
import os
import resource
import signal

import pytest

from opgrid_adapter import Isolated, ToolDiedError, ToolError


class Tool:
    def __init__(self):
        self.total = 0

    def add(self, number):
        self.total += number
        return self.total

    def shout(self, lines):
        os.write(2, b"\x1b[91mERROR\x1b[0m\n" * lines)

    def refuse(self):
        raise ValueError("no such operator")

    def die(self):
        ctypes.CDLL(None).puts(b"last words")
        os.kill(os.getpid(), signal.SIGTERM)

    def abort(self, words):
        os.write(2, words.encode())
        os.kill(os.getpid(), signal.SIGTERM)

    def fail_assertion(self):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        faulthandler.disable()
        fail = getattr(ctypes.CDLL(None), "__assert_fail")
        fail(b"rank == 4", b"/build/src/conv.cc", 12, b"Lower")

    def leave(self):
        os._exit(3)


def test_the_tool_keeps_its_state_and_survives_an_exception():
    with Isolated(Tool) as tool:
        assert tool.call("add", 2) == 2
        with pytest.raises(ToolError, match="no such operator"):
            tool.call("refuse")
        assert tool.call("add", number=3) == 5
    assert not tool.alive


def test_output_larger_than_a_pipe_is_read_whole_and_kept_per_call():
    with Isolated(Tool) as tool:
        tool.call("shout", 100_000)
        assert tool.log == "ERROR\n" * 100_000
        tool.call("shout", 1)
        assert tool.log == "ERROR\n"


def test_native_output_before_a_signal_reaches_both_the_adapter_and_the_log(capfd):
    with Isolated(Tool) as tool, pytest.raises(ToolDiedError, match="SIGTERM"):
        tool.call("die")
    assert tool.log == "last words\n"
    assert "last words" in capfd.readouterr().out


def test_a_death_quotes_the_assertion_that_failed():
    with Isolated(Tool) as tool, pytest.raises(ToolDiedError) as death:
        tool.call("fail_assertion")
    end, cause = str(death.value).splitlines()
    assert end == "the tool died of SIGABRT"
    assert cause.endswith(": conv.cc:12: Lower: Assertion `rank == 4' failed.")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("nncase/terminate", "'std::runtime_error' what(): Graph Resolve Filed"),
        ("nncase/assertion", "Process terminated. Assertion Failed"),
    ],
)
def test_and_the_last_words_of_other_runtimes(recorded, name, cause):
    with Isolated(Tool) as tool, pytest.raises(ToolDiedError) as death:
        tool.call("abort", recorded(name))
    assert cause in str(death.value).splitlines()[1]


def test_but_no_other_line(recorded):
    survived = recorded("nncase/assertion") + "a later step\n" * 200
    with Isolated(Tool) as tool, pytest.raises(ToolDiedError) as death:
        tool.call("abort", survived)
    assert str(death.value) == "the tool died of SIGTERM"


def test_an_exit_is_a_death_too():
    with Isolated(Tool) as tool, pytest.raises(ToolDiedError, match="status 3"):
        tool.call("leave")
